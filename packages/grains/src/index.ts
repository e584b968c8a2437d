export { collectGrains } from './collect.ts';
export { resolveNetworkGrains } from './lookups.ts';
export { grainsFilePath, readGrainsFile } from './static.ts';
export { BRINE_VERSION, SALT_VERSION, SALT_VERSION_INFO } from './version.ts';
