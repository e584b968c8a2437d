import { StoreUnavailable } from '../store.ts';
import type { Postgres } from './postgres.ts';

const BATCH = { writes: 2000, bytes: 8 * 1024 * 1024 };
/** Beyond either, a write is refused. */
export const MAX_QUEUED = { writes: 200_000, bytes: 512 * 1024 * 1024 };

export interface Write {
  /** The row that it changes. Two writes to one row never share a statement. */
  readonly row?: string;
  readonly bytes: number;
}

interface Queued<Item> {
  readonly write: Item;
  resolve(isDone: boolean): void;
  reject(error: unknown): void;
}

/** Commits writes of one kind in order. Those that come during a commit share the next, and so one flush to disk. */
export class Batches<Item extends Write> {
  private readonly postgres: Pick<Postgres, 'overflow'>;
  private readonly commit: (writes: readonly Item[]) => Promise<readonly boolean[] | undefined>;
  private queue: Queued<Item>[] = [];
  private bytes = 0;
  private isRunning = false;
  private latest: Promise<unknown> | undefined;

  /** `commit` may tell of each write whether it took effect. */
  constructor(postgres: Batches<Item>['postgres'], commit: Batches<Item>['commit']) {
    this.postgres = postgres;
    this.commit = commit;
  }

  add(write: Item): Promise<boolean> {
    if (this.queue.length >= MAX_QUEUED.writes || this.bytes + write.bytes > MAX_QUEUED.bytes) {
      return Promise.reject(this.postgres.overflow());
    }
    if (!this.isRunning) setImmediate(() => this.run());
    this.isRunning = true;
    this.bytes += write.bytes;
    const done = new Promise<boolean>((resolve, reject) => this.queue.push({ write, resolve, reject }));
    this.latest = done;
    return done;
  }

  /** Resolves when the writes so far have ended, well or badly. */
  async settled(): Promise<void> {
    await this.latest?.catch(() => undefined);
  }

  private async run(): Promise<void> {
    while (this.queue.length > 0) await this.settle(this.takeBatch());
    this.isRunning = false;
  }

  private takeBatch(): Queued<Item>[] {
    const rows = new Set<string>();
    let [count, bytes] = [0, 0];
    for (const { write } of this.queue) {
      if (count >= BATCH.writes || bytes >= BATCH.bytes || (write.row !== undefined && rows.has(write.row))) break;
      if (write.row !== undefined) rows.add(write.row);
      count++;
      bytes += write.bytes;
    }
    this.bytes -= bytes;
    return this.queue.splice(0, count);
  }

  private async settle(batch: readonly Queued<Item>[]): Promise<void> {
    try {
      const results = await this.commit(batch.map(({ write }) => write));
      for (const [index, { resolve }] of batch.entries()) resolve(results?.[index] ?? true);
    } catch (error) {
      if (batch.length === 1 || error instanceof StoreUnavailable) {
        for (const { reject } of batch) reject(error);
        return;
      }
      // One bad write must not fail its neighbours.
      await this.settle(batch.slice(0, batch.length >> 1));
      await this.settle(batch.slice(batch.length >> 1));
    }
  }
}
