import type { Dict, Value } from '@brine/values';
import type { WorkerPool } from '../workers/pool.ts';
import type { Task } from '../workers/worker.ts';

/** A returner of the user's needs the whole library and no drivers, so it has another kind of worker. */
export class ReturnerWorkers {
  private readonly open: (name: string) => WorkerPool;
  private readonly builtIn: WorkerPool;
  private custom: WorkerPool | undefined;
  private isClosed = false;

  /** `open` makes a pool of `entries/NAME-worker.ts`. */
  constructor(open: (name: string) => WorkerPool) {
    this.open = open;
    this.builtIn = open('returner');
  }

  /** The task's argument holds an address. */
  run(task: Task): Promise<Value> {
    if (this.isClosed || !(task.argument as Dict).has('custom')) return this.builtIn.run(task);
    this.custom ??= this.open('extension');
    return this.custom.run(task);
  }

  async close(reason: string): Promise<void> {
    this.isClosed = true;
    await Promise.all([this.builtIn.close(reason), this.custom?.close(reason)]);
  }
}
