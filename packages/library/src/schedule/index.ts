import type { Subject } from '../subject.ts';
import { controlFunctions } from './control.ts';
import { editingFunctions } from './edit.ts';
import { listingFunctions } from './list.ts';
import { scheduleStates } from './states.ts';

export const scheduleSubject: Subject = {
  functions: [...listingFunctions, ...editingFunctions, ...controlFunctions],
  states: scheduleStates,
};
