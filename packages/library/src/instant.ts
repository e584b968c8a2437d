import { instantConfigFunctions } from './config/lookup.ts';
import { grainLookups } from './grains/lookups.ts';
import { instantPillarFunctions } from './pillar/lookup.ts';
import { jobControlFunctions } from './saltutil/jobs.ts';
import type { Subject } from './subject.ts';
import { instantTestFunctions } from './test/instant.ts';

/** The functions that a minion's daemon answers itself. Importing only this keeps the rest of the library out of it. */
export const instantSubject: Subject = {
  functions: [
    ...instantTestFunctions,
    ...grainLookups,
    ...instantPillarFunctions,
    ...instantConfigFunctions,
    ...jobControlFunctions,
  ],
};
