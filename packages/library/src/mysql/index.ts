import type { Subject } from '../subject.ts';
import { databaseFunctions, databaseStates } from './databases.ts';
import { grantFunctions, grantStates } from './grants.ts';
import { userFunctions, userStates } from './users.ts';

export const mysqlSubject: Subject = {
  functions: [...databaseFunctions, ...userFunctions, ...grantFunctions],
  states: [...databaseStates, ...userStates, ...grantStates],
};
