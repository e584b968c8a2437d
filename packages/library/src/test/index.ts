import type { Subject } from '../subject.ts';
import { checkPillar } from './check-pillar.ts';
import { testFunctions } from './functions.ts';
import { instantTestFunctions } from './instant.ts';
import { provider, providers } from './provider.ts';
import { testStates } from './states.ts';
import { versionFunctions } from './versions.ts';

export const testSubject: Subject = {
  functions: [...instantTestFunctions, ...testFunctions, ...versionFunctions, provider, providers],
  states: [...testStates, checkPillar],
};
