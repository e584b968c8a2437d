import type { Subject } from '../subject.ts';
import { cronFunctions } from './functions.ts';
import { cronStates } from './states.ts';

export const cronSubject: Subject = { functions: cronFunctions, states: cronStates };
