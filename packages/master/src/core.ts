import type { EventBus, ServiceDesk } from '@brine/events';
import type { Cleanups } from '@brine/host';
import type { Returners, WorkerPool } from '@brine/runtime';
import type { Store } from '@brine/store';
import type { Activity } from './activity.ts';
import type { Keyring } from './auth/keyring.ts';
import type { Cluster } from './cluster/cluster.ts';
import type { Duties } from './duties/duties.ts';
import type { Alerts } from './health/alerts.ts';
import type { Publisher } from './jobs/publisher.ts';
import type { Journal } from './journal.ts';
import type { MinionRecords } from './minion-records.ts';
import type { Roster } from './presence/roster.ts';
import type { MinionCommand } from './requests/minion-commands.ts';
import type { Dispatcher } from './runners/dispatcher.ts';
import type { Surroundings } from './surroundings.ts';

/** A master, as its features see it. */
export interface MasterCore extends Surroundings {
  readonly bus: EventBus;
  readonly desk: ServiceDesk;
  readonly cleanups: Cleanups;
  readonly store: Store;
  /** Undefined on a single master. */
  readonly cluster: Cluster | undefined;
  /** Likewise. What must happen once in a cluster goes through this, or through `whenOnDuty`. */
  readonly duties: Duties | undefined;
  readonly journal: Journal;
  readonly keyring: Keyring;
  readonly alerts: Alerts;
  readonly activity: Activity;
  readonly roster: Roster;
  readonly records: MinionRecords;
  /** For the results of the master's own jobs. */
  readonly returners: Returners;
  readonly publisher: Publisher;
  /** Runs runners and wheel functions. */
  readonly runners: Dispatcher;
  /** The only names that a minion can call. */
  readonly minionCommands: Map<string, MinionCommand>;
  /** Workers that run `entries/NAME-worker.ts`, and end with the master. */
  openPool(name: string, maxWorkers: number): WorkerPool;
}

/** A part of the daemon that stands on the core. It is started before the first request or event is taken. */
export type Feature = (core: MasterCore) => void | Promise<void>;
