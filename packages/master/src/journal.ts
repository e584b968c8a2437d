import type { EventBus } from '@brine/events';
import { errorMessage } from '@brine/host';
import type { Log, NewEntry, Postgres } from '@brine/store';
import type { Surroundings } from './surroundings.ts';

export const EVENT_STREAM = 'events';
/** Of the master's own events, while a cluster's database is away. Later ones are lost. */
export const MAX_HELD_BYTES = 32 * 1024 * 1024;

/** Writes the bus's events to the durable log. Until `keep` is called it does nothing, and costs nothing. */
export class Journal {
  private readonly scope: Surroundings & { readonly bus: EventBus };
  private readonly entries: Log;
  private readonly claimed = new WeakSet<Buffer>();
  private readonly relayed = new WeakSet<Buffer>();
  private readonly readers: { wants(tag: string): boolean; onStored?: () => void }[] = [];
  private readonly onStored = (): void => {
    for (const { onStored } of this.readers) onStored?.();
  };
  /** The events fired together, and their commit. The store bounds what waits for a commit. */
  private turn: { entries: NewEntry[]; stored: Promise<void>; isAwaited?: true } | undefined;
  private readonly postgres: Pick<Postgres, 'fault' | 'events'> | undefined;
  private held: NewEntry[] = [];
  private heldBytes = 0;

  constructor(scope: Surroundings & { readonly bus: EventBus }, entries: Log, postgres?: Journal['postgres']) {
    this.scope = scope;
    this.entries = entries;
    this.postgres = postgres;
    postgres?.events.on('recovery', () => {
      const { held } = this;
      [this.held, this.heldBytes] = [[], 0];
      for (const entry of held) this.add(entry);
    });
  }

  keep(wants: (tag: string) => boolean, onStored?: () => void): void {
    if (this.readers.push({ wants, onStored }) > 1) return;
    this.scope.bus.addListener((tag, body) => {
      if (this.claimed.has(body)) this.onStored();
      else if (this.wants(tag) && !this.isRelayed(body)) this.add(entryOf(tag, body));
    });
  }

  /** Call this just after firing events. It resolves once they are stored, and rejects if they could not be. */
  stored(): Promise<void> | undefined {
    if (this.turn) this.turn.isAwaited = true;
    return this.turn?.stored;
  }

  /** The entries for an event that the caller will store along with something else, and broadcast after that. */
  claim(tag: string, body: Buffer): NewEntry[] {
    if (!this.wants(tag)) return [];
    this.claimed.add(body);
    return [entryOf(tag, body)];
  }

  /** For an event from another master of the cluster, which has logged it itself. Call this before broadcasting it. */
  markRelayed(body: Buffer): void {
    this.relayed.add(body);
  }

  isRelayed(body: Buffer): boolean {
    return this.relayed.has(body);
  }

  private wants(tag: string): boolean {
    return this.readers.some(({ wants }) => wants(tag));
  }

  private add(entry: NewEntry): void {
    if (!this.turn) {
      const entries: NewEntry[] = [];
      const stored = Promise.resolve().then(() => {
        // Whoever waits is told of the failure, and may fire the events again.
        const mustHold = this.postgres?.fault && !this.turn?.isAwaited;
        this.turn = undefined;
        return mustHold ? this.hold(entries) : this.entries.append(entries);
      });
      stored.then(this.onStored, (error) => this.lose(entries.length, errorMessage(error)));
      this.turn = { entries, stored };
    }
    this.turn.entries.push(entry);
  }

  private hold(entries: readonly NewEntry[]): void {
    for (const entry of entries) {
      this.heldBytes += entry.body.length;
      if (this.heldBytes <= MAX_HELD_BYTES) this.held.push(entry);
      else this.lose(1, 'too many are waiting for the database');
    }
  }

  private lose(count: number, reason: string): void {
    const { counters, log } = this.scope;
    for (let lost = 0; lost < count; lost++) {
      if (counters.add('events_not_logged')) log.error(`Cannot store an event for the returners: ${reason}`);
    }
  }
}

function entryOf(tag: string, body: Buffer): NewEntry {
  return { stream: EVENT_STREAM, tag, at: Date.now(), body };
}
