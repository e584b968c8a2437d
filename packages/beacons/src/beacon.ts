import type { Logger } from '@brine/host';
import type { Context } from '@brine/plugin';
import type { Dict, Value } from '@brine/values';
import type { Entry } from './entry.ts';

/** A beacon at work. Each event is its data, with the end of its tag under `tag`. */
export interface Sensor {
  poll(): Promise<Dict[]>;
  close?(): void | Promise<void>;
}

/** Begins a stretch of time. The result tells whether a state run has been under way at any point of it. */
export type StateRunWatcher = () => () => boolean;

interface Described {
  /** Why these settings cannot be used, in Salt's words where it has any. */
  fault(settings: Dict): string | undefined;
  /** About keys that have no effect. */
  warnings(settings: Dict): string[];
  /** Its first poll only notes how things stand, so that poll need not wait for the interval. */
  readonly takesBaseline?: boolean;
}

export interface SensorScope {
  readonly log: Logger;
  /** Present under `disable_during_state_run`. */
  readonly watchStateRuns?: StateRunWatcher;
}

/** It only asks the kernel, without blocking, so it needs no process of its own. */
export interface DaemonBeacon extends Described {
  open(settings: Dict, scope: SensorScope): Sensor;
}

/** It runs programs, or users' patterns on long texts. */
export interface WorkerBeacon extends Described {
  /** `memory` is the beacon's to change, and comes back at the next poll, perhaps in another process. */
  poll(context: Context, entry: Entry, memory: Dict): Dict[];
  /** Asked in the daemon. True spares a worker. */
  hasNoNews?(settings: Dict, memory: Dict): Promise<boolean>;
}

export type Beacon = DaemonBeacon | WorkerBeacon;

/** Beacons from outside Brine. Each runs in a worker of its own, for as long as it is configured. */
export interface BeaconSupplier {
  names(context: Context): string[];
  has(context: Context, module: string): boolean;
  /** Why the config cannot be used. */
  validate(context: Context, module: string, config: Value): string | undefined;
  /** Gives a list of dicts. */
  poll(context: Context, module: string, config: Value[]): Value;
  close(context: Context, module: string, config: Value[]): void;
}
