import type { EventBus } from '@brine/events';
import { errorMessage } from '@brine/host';
import type { Log, NewEntry } from '@brine/store';
import type { Surroundings } from './surroundings.ts';

export const EVENT_STREAM = 'events';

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
  private turn: { entries: NewEntry[]; stored: Promise<void> } | undefined;

  constructor(scope: Surroundings & { readonly bus: EventBus }, entries: Log) {
    this.scope = scope;
    this.entries = entries;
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
        this.turn = undefined;
        return this.entries.append(entries);
      });
      stored.then(this.onStored, (error) => this.lose(entries.length, errorMessage(error)));
      this.turn = { entries, stored };
    }
    this.turn.entries.push(entry);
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
