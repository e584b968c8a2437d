import type { EventBus, ServiceDesk } from '@brine/events';
import type { Cleanups, Counters, Logger } from '@brine/host';
import type { Returners } from '@brine/runtime';
import type { Dict } from '@brine/values';
import type { Jobs } from './jobs.ts';
import type { Masters } from './link/masters.ts';
import type { Workshop } from './workshop.ts';

/** A running minion, as its features see it. */
export interface MinionCore {
  readonly opts: Dict;
  readonly log: Logger;
  readonly counters: Counters;
  readonly cleanups: Cleanups;
  /** The minion's own bus. */
  readonly bus: EventBus;
  readonly desk: ServiceDesk;
  readonly workshop: Workshop;
  readonly jobs: Jobs;
  readonly returners: Returners;
  /** Undefined under `master_type: disable`. */
  readonly masters: Masters | undefined;
  /** Settles when the minion first has its pillar, and its master if it has one. */
  readonly ready: Promise<void>;
  /** Logs a failure of work that nobody waits for. `what` completes "Cannot ...". */
  inBackground(what: string, work: Promise<unknown>): void;
}

/** A part of the daemon that stands on the core. It is started before the minion signs in. */
export type Feature = (core: MinionCore) => void | Promise<void>;
