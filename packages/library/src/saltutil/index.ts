import type { Subject } from '../subject.ts';
import { jobControlFunctions } from './jobs.ts';
import { refreshFunctions } from './refresh.ts';
import { syncFunctions } from './sync.ts';

export const saltutilSubject: Subject = { functions: [...jobControlFunctions, ...refreshFunctions, ...syncFunctions] };
