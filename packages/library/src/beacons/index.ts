import type { Subject } from '../subject.ts';
import { beaconFunctions } from './functions.ts';
import { beaconStates } from './states.ts';

export const beaconsSubject: Subject = { functions: beaconFunctions, states: beaconStates };
