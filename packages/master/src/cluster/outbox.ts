import { setTimeout as delay } from 'node:timers/promises';
import type { Counters } from '@brine/host';

/** A row's serials run from its number times this. */
export const MAX_ROW_MESSAGES = 1000;
const MAX_ROW_BYTES = 4 * 1024 * 1024;
const MAX_WAITING_BYTES = 256 * 1024 * 1024;
const RETRY_MS = 250;

/** Writes one row. A second try has the same number, by which readers know a copy. */
export type RowWriter = (number: number, messages: Uint8Array[]) => Promise<void>;

/** A member's messages on their way to the feed. They keep their order, and wait while the database is away. */
export class Outbox {
  private readonly write: RowWriter;
  private readonly maxBytes: number;
  private readonly waiting: Uint8Array[] = [];
  private bytes = 0;
  private rows = 0;
  private isBusy = false;
  private isClosed = false;
  private readonly counts = { added: 0, written: 0 };
  /** Each is told once this many messages are written. */
  private readonly watchers = new Map<(isWritten: boolean) => void, number>();

  constructor(counters: Counters, write: RowWriter, maxBytes = MAX_WAITING_BYTES) {
    this.write = write;
    this.maxBytes = maxBytes;
    counters.watch('socket', 'cluster_feed', () => ({ waiting: this.bytes }));
  }

  get isFull(): boolean {
    return this.bytes >= this.maxBytes;
  }

  add(message: Uint8Array): void {
    this.waiting.push(message);
    this.counts.added++;
    this.bytes += message.length;
    if (!this.isBusy) setImmediate(() => void this.drain());
    this.isBusy = true;
  }

  /** Resolves once all that has been added so far is committed. Rejects if that takes too long, and goes on trying. */
  async written(withinMs: number): Promise<void> {
    if (this.counts.written === this.counts.added) return;
    const isWritten = await new Promise<boolean>((resolve) => {
      const tell = (outcome: boolean): void => {
        clearTimeout(timer);
        this.watchers.delete(tell);
        resolve(outcome);
      };
      const timer = setTimeout(tell, withinMs, false);
      this.watchers.set(tell, this.counts.added);
    });
    if (!isWritten) throw new Error('the other masters could not be told in time');
  }

  close(): void {
    this.isClosed = true;
    for (const tell of this.watchers.keys()) tell(false);
  }

  private async drain(): Promise<void> {
    while (this.waiting.length > 0 && !this.isClosed) {
      let [count, bytes] = [0, 0];
      for (const { length } of this.waiting) {
        bytes += length;
        if (++count === MAX_ROW_MESSAGES || bytes >= MAX_ROW_BYTES) break;
      }
      await this.writeUntilDone(++this.rows, this.waiting.splice(0, count));
      this.bytes -= bytes;
      this.counts.written += count;
      for (const [tell, needed] of this.watchers) if (needed <= this.counts.written) tell(true);
    }
    this.isBusy = false;
  }

  private async writeUntilDone(number: number, messages: Uint8Array[]): Promise<void> {
    while (!this.isClosed) {
      try {
        return await this.write(number, messages);
      } catch {
        // The heartbeat reports an outage.
        await delay(RETRY_MS);
      }
    }
  }
}
