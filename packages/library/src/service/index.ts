import type { Subject } from '../subject.ts';
import { bootStates } from './boot-states.ts';
import { serviceFunctions } from './functions.ts';
import { runStates } from './run-states.ts';
import { systemdFunctions } from './systemd-functions.ts';

export const serviceSubject: Subject = {
  functions: [...serviceFunctions, ...systemdFunctions],
  states: [...runStates, ...bootStates],
};
