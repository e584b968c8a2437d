import type { Subject } from '../subject.ts';
import { jobControlFunctions } from './jobs.ts';
import { refreshFunctions } from './refresh.ts';

export const saltutilSubject: Subject = { functions: [...jobControlFunctions, ...refreshFunctions] };
