export {
  apiPidFile,
  type ConfigRequest,
  chosenConfigDir,
  type LoadedConfig,
  loadApiConfig,
  loadMasterConfig,
  loadMinionConfig,
} from './load.ts';
export { openLog } from './log.ts';
export { defaultOptions } from './options.ts';
export { placeOf, withPlace } from './places.ts';
export { sdbFunctions } from './sdb/functions.ts';
export { parseSdbUri, resolveSdb } from './sdb/lookup.ts';
export { type Survey, surveyConfig } from './survey.ts';
export { loadSyndicConfig } from './syndic.ts';
