import type { Subject } from '../subject.ts';
import { groupFunctions } from './group.ts';
import { groupAbsent, groupPresent } from './group-states.ts';
import { shadowFunctions } from './shadow.ts';
import { userFunctions } from './user.ts';
import { userAbsent, userPresent } from './user-states.ts';

export const accountsSubject: Subject = {
  functions: [...userFunctions, ...groupFunctions, ...shadowFunctions],
  states: [userPresent, userAbsent, groupPresent, groupAbsent],
};
