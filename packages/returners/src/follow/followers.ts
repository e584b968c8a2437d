import { errorMessage } from '@brine/host';
import type { LogEntry } from '@brine/store';
import { type Dict, numberAt } from '@brine/values';
import { Follower, type FollowerSpec, type FollowScope, unlessStoreIsAway } from './follower.ts';

/** Entries removed in one transaction. Requests are answered in between. */
const SWEEP_BATCH = 1000;
const SWEEP_MS = { busy: 1000, idle: 60_000 };
const ANNOUNCE_EVERY_MS = 60_000;
/** A full log is cut to this share of its limit, which leaves room to announce the loss. */
const HEADROOM = 0.9;

/** The followers of one log, and its retention. */
export class Followers {
  readonly all: Follower[] = [];
  private readonly scope: FollowScope;
  private readonly limits: { maxBytes: number; maxAgeMs: number };
  private readonly unannounced = new Map<string, number>();
  private announcedAt = 0;
  private readonly idleTimer = setInterval(() => this.sweepSoon(), SWEEP_MS.idle).unref();
  private busyTimer: NodeJS.Timeout | undefined;
  private sweeping: Promise<void> = Promise.resolve();
  private isStopped = false;

  constructor(scope: FollowScope, opts: Dict) {
    this.scope = scope;
    const limit = (option: string): number => numberAt(opts, option) || Number.POSITIVE_INFINITY;
    this.limits = { maxBytes: limit('returner_log_max_bytes'), maxAgeMs: limit('returner_log_max_age') * 1000 };
  }

  /** The follower does nothing until it is woken. */
  async add(spec: FollowerSpec): Promise<Follower> {
    const deliver: FollowerSpec['deliver'] = (entries) => spec.deliver(entries).finally(() => this.sweepSoon());
    const position = await this.scope.entries.follow(spec.stream, spec.key);
    const follower = new Follower(this.scope, { ...spec, deliver }, position);
    this.all.push(follower);
    return follower;
  }

  remove(follower: Follower): void {
    this.all.splice(this.all.indexOf(follower), 1);
    void follower.stop();
  }

  wake(): void {
    for (const follower of this.all) follower.wake();
    this.sweepSoon();
  }

  sweepSoon(): void {
    if (this.isStopped) return;
    this.busyTimer ??= setTimeout(() => {
      this.sweeping = this.sweep()
        .catch(unlessStoreIsAway)
        .catch((error) => this.scope.log.error(`Cannot trim the returners' log: ${errorMessage(error)}`))
        .finally(() => {
          this.busyTimer = undefined;
        });
    }, SWEEP_MS.busy);
  }

  /** Removes what is delivered, then what is past a limit. */
  async sweep(): Promise<void> {
    const { entries } = this.scope;
    const { maxBytes, maxAgeMs } = this.limits;
    while ((await entries.trim(SWEEP_BATCH)) === SWEEP_BATCH);
    const isFull = (await entries.bytes()) > maxBytes;
    const bounds = { before: Date.now() - maxAgeMs, maxBytes: isFull ? maxBytes * HEADROOM : Number.POSITIVE_INFINITY };
    for (let count = SWEEP_BATCH; count === SWEEP_BATCH; ) {
      const evicted = await entries.evict(bounds, SWEEP_BATCH);
      for (const entry of evicted) this.countLoss(entry);
      count = evicted.length;
    }
    if (Date.now() - this.announcedAt >= ANNOUNCE_EVERY_MS) this.announceLosses();
  }

  async stop(): Promise<void> {
    this.isStopped = true;
    clearInterval(this.idleTimer);
    clearTimeout(this.busyTimer);
    await Promise.all([this.sweeping, ...this.all.map((follower) => follower.stop())]);
    this.announceLosses();
  }

  private countLoss({ stream, seq, tag }: Omit<LogEntry, 'body'>): void {
    for (const { spec, position } of this.all) {
      if (spec.stream !== stream || seq <= position || spec.wants?.(tag) === false) continue;
      this.scope.counters.add(`returner_${spec.name}_dropped`);
      this.unannounced.set(spec.name, (this.unannounced.get(spec.name) ?? 0) + 1);
    }
  }

  private announceLosses(): void {
    const { log, counters, announce } = this.scope;
    for (const [name, count] of this.unannounced) {
      log.error(
        `Dropped the ${count} oldest entries that the returner ${name} had not taken: ` +
          'they passed returner_log_max_bytes or returner_log_max_age',
      );
      announce(name, 'dropped', { count, total: counters.get(`returner_${name}_dropped`) });
      this.announcedAt = Date.now();
    }
    this.unannounced.clear();
  }
}
