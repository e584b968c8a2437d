import type { Counters } from '@brine/host';

const MAX_BATCH = 1000;
/** One more is refused. */
export const MAX_WAITING = 200_000;

interface Waiting<Item, Result> {
  readonly item: Item;
  resolve(result: Result): void;
  reject(error: unknown): void;
}

/** Shares one trip to the database among all who ask while the last one is under way. Trips never overlap. */
export class Batches<Item, Result> {
  private readonly counters: Counters;
  private readonly work: (items: Item[]) => Promise<Result>;
  private readonly maxBatch: number;
  private readonly waiting: Waiting<Item, Result>[] = [];
  private isBusy = false;

  constructor(counters: Counters, work: (items: Item[]) => Promise<Result>, maxBatch = MAX_BATCH) {
    this.counters = counters;
    this.work = work;
    this.maxBatch = maxBatch;
  }

  /** Gives the result of a trip that has begun after this call. */
  add(item: Item): Promise<Result> {
    if (this.waiting.length >= MAX_WAITING) {
      this.counters.add('cluster_requests_refused');
      return Promise.reject(new Error(`${MAX_WAITING} requests are already waiting for the database`));
    }
    if (!this.isBusy) setImmediate(() => void this.drain());
    this.isBusy = true;
    return new Promise((resolve, reject) => this.waiting.push({ item, resolve, reject }));
  }

  private async drain(): Promise<void> {
    while (this.waiting.length > 0) {
      const batch = this.waiting.splice(0, this.maxBatch);
      try {
        const result = await this.work(batch.map(({ item }) => item));
        for (const { resolve } of batch) resolve(result);
      } catch (error) {
        for (const { reject } of batch) reject(error);
      }
    }
    this.isBusy = false;
  }
}
