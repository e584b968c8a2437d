export { type ConfigRequest, type LoadedConfig, loadMasterConfig, loadMinionConfig } from './load.ts';
export { openLog } from './log.ts';
export { defaultOptions } from './options.ts';
