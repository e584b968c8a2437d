export { type ConfigRequest, type LoadedConfig, loadApiConfig, loadMasterConfig, loadMinionConfig } from './load.ts';
export { openLog } from './log.ts';
export { defaultOptions } from './options.ts';
