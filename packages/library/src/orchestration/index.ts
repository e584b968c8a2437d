import type { Subject } from '../subject.ts';
import { callFunction } from './function.ts';
import { runnerStates } from './runners.ts';
import { masterFunctions } from './saltutil.ts';
import { applyStates } from './state.ts';
import { waitForEvent } from './wait.ts';

export const orchestrationSubject: Subject = {
  functions: masterFunctions,
  states: [applyStates, callFunction, waitForEvent, ...runnerStates],
};
