import type { Subject } from '../subject.ts';
import { appendState, listAbsent, listPresent } from './list-states.ts';
import { grainLookups } from './lookups.ts';
import { append, delkey, delval, remove, set, setval, setvals } from './setters.ts';
import { absent, exists, present } from './states.ts';

export const grainsSubject: Subject = {
  functions: [...grainLookups, setval, setvals, set, append, remove, delval, delkey],
  states: [exists, present, absent, listPresent, listAbsent, appendState],
};
