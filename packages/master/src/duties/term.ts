import type { Cleanups } from '@brine/host';
import type { Documents, Log } from '@brine/store';
import type { MasterCore } from '../core.ts';

/** What only one master of a cluster does at a time. Each has a lease of this name. */
export type Duty = 'health' | 'pruning' | 'reactor' | 'returners' | 'schedule';

/** The time for which one master has a duty. It outlasts an outage of the database, unless another master takes over. */
export interface Term {
  /** Writes through these two fail once another master has the duty. */
  readonly log: Log;
  readonly documents: Documents;
  /** Run when the term ends. If the master is stopping in good order, they can still write. */
  readonly cleanups: Pick<Cleanups, 'add'>;
  /** False while the lease may have lapsed. What cannot be fenced must wait. */
  readonly isSure: boolean;
  /** False if nobody had the duty when this master started. */
  readonly isHandOver: boolean;
  /** Repeats `step` for as long as the database is away. Rejects with `TermOver` if the term ends first. */
  persist<T>(step: () => Promise<T>): Promise<T>;
}

export class TermOver extends Error {
  constructor() {
    super('this master no longer has the duty');
  }
}

/** Calls `begin` whenever this master gets the duty. A single master has them all, from now until it stops. */
export async function whenOnDuty(core: MasterCore, duty: Duty, begin: (term: Term) => unknown): Promise<void> {
  const { duties, store, cleanups } = core;
  if (duties) return duties.seek(duty, begin);
  const { log, documents } = store;
  await begin({ log, documents, cleanups, isSure: true, isHandOver: false, persist: (step) => step() });
}
