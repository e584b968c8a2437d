export { type ConfigRequest, type LoadedConfig, loadApiConfig, loadMasterConfig, loadMinionConfig } from './load.ts';
export { openLog } from './log.ts';
export { defaultOptions } from './options.ts';
export { sdbFunctions } from './sdb/functions.ts';
export { resolveSdb } from './sdb/lookup.ts';
