import type { Subject } from '../subject.ts';
import { authStates } from './auth-states.ts';
import { hostFunctions } from './host-functions.ts';
import { hostStates } from './host-states.ts';
import { keyFunctions } from './key-functions.ts';

export const sshSubject: Subject = {
  functions: [...keyFunctions, ...hostFunctions],
  states: [...authStates, ...hostStates],
};
