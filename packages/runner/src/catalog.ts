import type { AnyRunner } from './context.ts';
import { jobRunners } from './jobs.ts';
import { manageRunners } from './manage.ts';
import { stateRunners } from './state.ts';
import { testRunners } from './test.ts';
import { keyFunctions } from './wheel/key.ts';
import { keyPairFunctions } from './wheel/key-pairs.ts';

export const runners: readonly AnyRunner[] = [
  ...jobRunners,
  ...manageRunners,
  ...stateRunners,
  // For trying out reactions and schedules.
  ...testRunners,
];

export const wheelFunctions: readonly AnyRunner[] = [...keyFunctions, ...keyPairFunctions];
