import type { Subject } from '../subject.ts';
import { jobControlFunctions } from './jobs.ts';
import { keyFunctions } from './keys.ts';
import { refreshFunctions } from './refresh.ts';
import { syncStates } from './states.ts';
import { syncFunctions } from './sync.ts';
import { versionFunctions } from './version.ts';

export const saltutilSubject: Subject = {
  functions: [...jobControlFunctions, ...refreshFunctions, ...syncFunctions, ...keyFunctions, ...versionFunctions],
  states: syncStates,
};
