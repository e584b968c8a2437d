import type { Subject } from '../subject.ts';
import { iniFunctions } from './functions.ts';
import { iniStates } from './states.ts';

export const iniSubject: Subject = { functions: iniFunctions, states: iniStates };
