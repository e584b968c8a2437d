import type { AnyRunner } from './context.ts';
import { jobRunners } from './jobs.ts';
import { manageRunners } from './manage.ts';
import { stateRunners } from './state.ts';

export const runners: readonly AnyRunner[] = [...jobRunners, ...manageRunners, ...stateRunners];
