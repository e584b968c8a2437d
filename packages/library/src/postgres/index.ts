import type { Subject } from '../subject.ts';
import { clusterFunctions, clusterStates } from './clusters.ts';
import { databaseFunctions, databaseStates } from './databases.ts';
import { extensionFunctions, extensionStates } from './extensions.ts';
import { privilegeFunctions, privilegeStates } from './privileges.ts';
import { roleStates } from './role-states.ts';
import { roleFunctions } from './roles.ts';
import { schemaFunctions, schemaStates } from './schemas.ts';
import { serverFunctions } from './server.ts';
import { tablespaceFunctions, tablespaceStates } from './tablespaces.ts';

export const postgresSubject: Subject = {
  functions: [
    ...serverFunctions,
    ...clusterFunctions,
    ...roleFunctions,
    ...databaseFunctions,
    ...tablespaceFunctions,
    ...schemaFunctions,
    ...extensionFunctions,
    ...privilegeFunctions,
  ],
  states: [
    ...clusterStates,
    ...roleStates,
    ...databaseStates,
    ...tablespaceStates,
    ...schemaStates,
    ...extensionStates,
    ...privilegeStates,
  ],
};
