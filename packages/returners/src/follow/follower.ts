import { setTimeout as delay } from 'node:timers/promises';
import { type Counters, errorMessage, type Logger, type QueueState } from '@brine/host';
import { isFencedOff, type Log, type LogEntry, StoreUnavailable } from '@brine/store';
import type { Fields } from '@brine/values';
import type { Entry, Outcome } from '../shipment.ts';

/** What a daemon lends to its followers. */
export interface FollowScope {
  readonly log: Logger;
  readonly counters: Counters;
  readonly entries: Log;
  /** True while another master may be following in this one's place. Followers must be woken after it. */
  isPaused?(): boolean;
  announce(returner: string, what: 'down' | 'up' | 'rejected' | 'dropped', data: Fields): void;
}

export interface FollowerSpec {
  readonly stream: string;
  /** Names the cursor. */
  readonly key: string;
  /** The returner's name, for messages and counters. */
  readonly name: string;
  wants?(tag: string): boolean;
  /** Fewer entries than this wait for more, but no longer than `ms`. */
  readonly gather?: { readonly count: number; readonly ms: number };
  deliver(entries: readonly Entry[]): Promise<Outcome>;
}

const BATCH = { maxEntries: 500, maxBytes: 2 * 1024 * 1024 };
/** A trickle of events shares connections and commits. */
const PAUSE_MS = 50;
const GATHER_POLL_MS = 500;
const RETRY_MS = { first: 250, longest: 15_000 };

/** Takes one returner through a stream of the log: in order, and at least once. It holds one batch at most. */
export class Follower {
  readonly spec: FollowerSpec;
  /** The last entry that needs no more delivering. */
  position: number;
  /** Why the last attempt failed, if it did. */
  fault: string | undefined;
  private readonly scope: FollowScope;
  private readonly stopping = new AbortController();
  private readonly unwatch: () => void;
  private running: Promise<void> | undefined;
  private isWoken = false;
  private failures = 0;

  constructor(scope: FollowScope, spec: FollowerSpec, position: number) {
    this.scope = scope;
    this.spec = spec;
    this.position = position;
    this.unwatch = scope.counters.watch('returner', spec.name, () => this.backlog());
  }

  /** There may be new entries. */
  wake(): void {
    this.isWoken = true;
    this.running ??= this.run();
  }

  /** Starts nothing more. Settles when the delivery under way has ended. */
  async stop(): Promise<void> {
    this.unwatch();
    this.stopping.abort();
    await this.running;
  }

  /** Delivers one batch, and tells how long to wait before the next. Undefined when there is nothing to deliver. */
  async step(): Promise<number | undefined> {
    const { stream, wants = () => true, gather } = this.spec;
    const batch = await this.scope.entries.read(stream, this.position, BATCH);
    const last = batch.at(-1);
    if (!last || this.scope.isPaused?.()) return undefined;
    const wanted = batch.filter(({ tag }) => wants(tag));
    const isFull = batch.length === BATCH.maxEntries || sizeOf(batch) >= BATCH.maxBytes;
    if (gather && wanted[0] && wanted.length < gather.count && !isFull) {
      const age = Date.now() - wanted[0].at;
      if (age >= 0 && age < gather.ms) return Math.min(gather.ms - age, GATHER_POLL_MS);
    }
    const outcome = wanted.length > 0 ? await this.spec.deliver(wanted) : undefined;
    const undelivered = outcome && wanted[outcome.done];
    await this.advance(undelivered ? undelivered.seq - 1 : last.seq);
    if (outcome) this.note(outcome);
    return isFull ? 0 : PAUSE_MS;
  }

  /** The time that an entry is meant to wait for others is no delay. */
  private async backlog(): Promise<QueueState> {
    const { stream, gather } = this.spec;
    const backlog = await this.scope.entries.backlog(stream, this.position).catch(unlessStoreIsAway);
    const { count = 0, at = Date.now() } = backlog ?? {};
    const meantMs = gather && gather.count > 1 ? gather.ms : 0;
    return { waiting: count, oldestMs: Math.max(0, Date.now() - at - meantMs), fault: this.fault };
  }

  private async run(): Promise<void> {
    const { signal } = this.stopping;
    let pauseMs: number | undefined = PAUSE_MS;
    while (pauseMs !== undefined || this.isWoken) {
      await delay(pauseMs, undefined, { signal }).catch(() => undefined);
      if (signal.aborted) return;
      this.isWoken = false;
      pauseMs = await this.step()
        .catch(unlessStoreIsAway)
        .catch((error) => (signal.aborted ? 0 : this.backOff(errorMessage(error))));
    }
    this.running = undefined;
  }

  private async advance(seq: number): Promise<void> {
    if (seq <= this.position) return;
    this.position = seq;
    await this.scope.entries.advance({ stream: this.spec.stream, follower: this.spec.key, seq });
  }

  private note({ rejections, fault }: Outcome): void {
    const { log, counters, announce } = this.scope;
    const { name } = this.spec;
    for (const reason of rejections) {
      // Not each one: a returner that rejects everything would reject the announcements too, without end.
      if (!counters.add(`returner_${name}_rejected`)) continue;
      log.error(`The returner ${name} cannot take ${reason}`);
      announce(name, 'rejected', { reason, total: counters.get(`returner_${name}_rejected`) });
    }
    if (fault !== undefined) throw new Error(fault);
    if (this.fault !== undefined) {
      log.warning(`The returner ${name} works again`);
      announce(name, 'up', {});
    }
    [this.fault, this.failures] = [undefined, 0];
  }

  private backOff(fault: string): number {
    const { log, counters, announce } = this.scope;
    const { name } = this.spec;
    const isDue = counters.add(`returner_${name}_failures`);
    if (isDue || fault !== this.fault) log.error(`The returner ${name} failed, and will be tried again: ${fault}`);
    if (this.fault === undefined) announce(name, 'down', { error: fault });
    this.fault = fault;
    return Math.min(RETRY_MS.longest, RETRY_MS.first * 2 ** this.failures++) * (0.5 + Math.random() / 2);
  }
}

/** That is no fault of the returner, and is reported elsewhere. */
export function unlessStoreIsAway(error: unknown): undefined {
  if (error instanceof StoreUnavailable || isFencedOff(error)) return undefined;
  throw error;
}

function sizeOf(entries: readonly LogEntry[]): number {
  return entries.reduce((total, { body }) => total + body.length, 0);
}
