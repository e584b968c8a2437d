import type { Subject } from '../subject.ts';
import { npmFunctions } from './npm.ts';
import { npmStates } from './npm-states.ts';
import { pipFunctions } from './pip-functions.ts';
import { pipStates } from './pip-states.ts';
import { virtualenvFunctions } from './virtualenv.ts';
import { managed } from './virtualenv-state.ts';

export const languagesSubject: Subject = {
  functions: [...pipFunctions, ...virtualenvFunctions, ...npmFunctions],
  states: [...pipStates, managed, ...npmStates],
};
