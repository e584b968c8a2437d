export { collectGrains } from './collect.ts';
export { type Link, type LinkAddress, listLinks } from './links.ts';
export { resolveNetworkGrains } from './lookups.ts';
export { fieldsOf, labelledLines } from './probe.ts';
export { grainsFilePath, readGrainsFile } from './static.ts';
export { BRINE_VERSION, SALT_VERSION, SALT_VERSION_INFO } from './version.ts';
