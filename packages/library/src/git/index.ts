import type { Subject } from '../subject.ts';
import { changingFunctions } from './change.ts';
import { configFunctions } from './config.ts';
import { inspectingFunctions } from './inspect.ts';
import { remoteFunctions } from './remotes.ts';
import { cloned } from './states/cloned.ts';
import { configSet, configUnset } from './states/config.ts';
import { detached } from './states/detached.ts';
import { latest } from './states/latest.ts';
import { present } from './states/present.ts';

export const gitSubject: Subject = {
  functions: [...inspectingFunctions, ...changingFunctions, ...remoteFunctions, ...configFunctions],
  states: [latest, cloned, present, detached, configSet, configUnset],
};
