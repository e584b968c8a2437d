import type { Fault } from './faults.ts';
import type { Random } from './random.ts';
import type { TopologyOptions } from './topology.ts';

/** For each step of the recovery, once the last fault is healed. */
export const RECOVERY_SECONDS = 180;

/** What the command line asks for. */
export interface Plan extends TopologyOptions {
  readonly random: Random;
  readonly faults: readonly Fault[];
  readonly count: number;
}

export interface Outcome {
  /** By `performance.now()`. */
  readonly healedAt: number;
}
