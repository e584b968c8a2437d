import { setTimeout as delay } from 'node:timers/promises';
import { Cleanups } from '@brine/host';
import { type Documents, isFencedOff, type Log, type PostgresStore, StoreUnavailable } from '@brine/store';
import { type Term, TermOver } from './term.ts';

const RETRY_MS = 500;

export interface Grant {
  readonly token: number;
  readonly isHandOver: boolean;
  /** Whether the master is out of touch with its cluster. */
  isCutOff(): boolean;
}

/** A term that lasts as long as one token of a lease. */
export class LeasedTerm implements Term {
  readonly log: Log;
  readonly documents: Documents;
  readonly cleanups = new Cleanups();
  readonly grant: Grant;
  /** On the monotonic clock, counted from before the renewal was sent, so never later than the database's time. */
  sureUntil = 0;
  private isEnding = false;
  private isOver = false;

  constructor(store: PostgresStore, grant: Grant) {
    ({ log: this.log, documents: this.documents } = store.fenced(grant.token));
    this.grant = grant;
  }

  get isHandOver(): boolean {
    return this.grant.isHandOver;
  }

  get isSure(): boolean {
    return !this.isEnding && performance.now() < this.sureUntil && !this.grant.isCutOff();
  }

  async persist<T>(step: () => Promise<T>): Promise<T> {
    while (!this.isOver) {
      try {
        return await step();
      } catch (error) {
        if (isFencedOff(error)) break;
        if (!(error instanceof StoreUnavailable || this.grant.isCutOff())) throw error;
        if (this.isEnding) break;
        await delay(RETRY_MS);
      }
    }
    throw new TermOver();
  }

  /** `begun` settles once all the cleanups have been added. */
  async end(begun: Promise<unknown>): Promise<void> {
    this.isEnding = true;
    try {
      await begun;
      await this.cleanups.run();
    } finally {
      this.isOver = true;
    }
  }
}
