import { setTimeout as delay } from 'node:timers/promises';
import type { Subscriber, SubscriberWatcher } from '@brine/transport';

/** A connection to the publish port. */
export interface Line {
  readonly subscriber: Subscriber;
  readonly openedAt: number;
  /** Those who have answered a ping that went down this line alone. A relay has several. */
  readonly ids: string[];
}

/** The minions of a cluster's other masters. */
export interface Elsewhere {
  /** Empty for a minion behind a relay, and undefined for one that is not connected. */
  addressOf(id: string): string | undefined;
  settle(): Promise<unknown>;
}

/** A line that has left its pings unanswered for this long is not taken for a working minion's. */
const STRANGER_AFTER_MS = 60_000;
/** How long a caller waits to learn whose the newest lines are. */
const SETTLE = { withinMs: 1000, pollMs: 20, youngerThanMs: 5000 };

/**
 * Which minion is at the end of which connection. A ZeroMQ subscriber does not say who it is, and its address may be
 * shared, so the `Prober` finds out. Whatever is not certain counts in the minion's favour.
 */
export class Roster implements SubscriberWatcher {
  onNewLine = (_: Line): void => {};
  /** A minion has come to this master, or left it. */
  onChange = (_id: string): void => {};
  elsewhere: Elsewhere | undefined;
  /** Lines that nobody has answered on, oldest first. */
  readonly unclaimed = new Set<Line>();
  /** Minions that have signed in and have no line yet, with the time. */
  readonly arriving = new Map<string, number>();
  /** Minions that answer without a line of their own: they joined a relay whose line was already known. */
  private readonly relayed = new Set<string>();
  /** Those who have been called for on every line, and have not claimed one since. */
  private readonly sought = new Set<string>();
  private readonly lines = new Map<Subscriber, Line>();
  private readonly byId = new Map<string, Line[]>();

  onSubscribed(subscriber: Subscriber): void {
    const line = { subscriber, openedAt: performance.now(), ids: [] };
    this.lines.set(subscriber, line);
    this.unclaimed.add(line);
    this.onNewLine(line);
  }

  onGone(subscriber: Subscriber): void {
    const line = this.lines.get(subscriber);
    if (!line) return;
    this.lines.delete(subscriber);
    this.unclaimed.delete(line);
    for (const id of line.ids) {
      const others = this.linesOf(id).filter((other) => other !== line);
      if (others.length > 0) this.byId.set(id, others);
      else this.byId.delete(id);
      this.onChange(id);
    }
  }

  claim(line: Line, id: string): void {
    if (line.ids.includes(id)) return;
    line.ids.push(id);
    this.arriving.delete(id);
    this.relayed.delete(id);
    this.sought.delete(id);
    if (!this.lines.has(line.subscriber)) return;
    this.unclaimed.delete(line);
    this.byId.set(id, [...this.linesOf(id), line]);
    this.onChange(id);
  }

  /** Gives the function to call for each of them that answers a ping on every line. */
  seek(ids: readonly string[]): (id: string) => void {
    for (const id of ids) this.sought.add(id);
    return (id) => {
      if (!this.sought.delete(id)) return;
      this.arriving.delete(id);
      this.relayed.add(id);
      this.onChange(id);
    };
  }

  noteSignIn(id: string): void {
    if (!this.isConnected(id)) this.arriving.set(id, performance.now());
  }

  linesOf(id: string): readonly Line[] {
    return this.byId.get(id) ?? [];
  }

  /** To this master, or to any other of its cluster. */
  isConnected(id: string): boolean {
    return this.isHere(id) || this.elsewhere?.addressOf(id) !== undefined;
  }

  isHere(id: string): boolean {
    return this.byId.has(id) || this.relayed.has(id);
  }

  idsHere(): string[] {
    return [...this.byId.keys(), ...this.relayed];
  }

  countHere(): number {
    return this.byId.size + this.relayed.size;
  }

  addressOf(id: string): string | undefined {
    return this.addressHere(id) ?? (this.elsewhere?.addressOf(id) || undefined);
  }

  addressHere(id: string): string | undefined {
    return this.linesOf(id).at(-1)?.subscriber.address;
  }

  /** Gives the newest lines a moment in which to be claimed. */
  settle(): Promise<unknown> {
    return Promise.all([this.settleHere(), this.elsewhere?.settle()]);
  }

  settleHere(): Promise<unknown> {
    return awaitClaims(this.doubtfulLines());
  }

  /**
   * Call this as a publication goes out, and its result at any later time. That gives the minions which certainly did
   * not get it. Nothing is queued for a minion without a connection, so they will never answer.
   */
  whoMisses(minions: readonly string[]): () => Promise<string[]> {
    const suspects = minions.filter((id) => !this.isConnected(id) && !this.arriving.has(id));
    const doubtful = suspects.length > 0 ? this.doubtfulLines() : [];
    return async () => {
      if (!(await awaitClaims(doubtful))) return [];
      const reached = new Set(doubtful.flatMap(({ ids }) => ids));
      return suspects.filter((id) => !reached.has(id));
    };
  }

  private doubtfulLines(): Line[] {
    const since = performance.now() - STRANGER_AFTER_MS;
    return [...this.unclaimed].filter(({ openedAt }) => openedAt > since);
  }
}

/** False if one of them is still unclaimed. A line that has been silent for a while is not waited for. */
async function awaitClaims(lines: readonly Line[]): Promise<boolean> {
  const start = performance.now();
  for (;;) {
    const oldest = lines.find(({ ids }) => ids.length === 0);
    if (!oldest) return true;
    if (start - oldest.openedAt > SETTLE.youngerThanMs || performance.now() - start > SETTLE.withinMs) return false;
    await delay(SETTLE.pollMs);
  }
}
