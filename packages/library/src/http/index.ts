import type { Subject } from '../subject.ts';
import { httpFunctions } from './query.ts';
import { httpStates } from './states.ts';

export const httpSubject: Subject = { functions: httpFunctions, states: httpStates };
