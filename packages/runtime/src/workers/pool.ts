import { type Counters, lineState } from '@brine/host';
import type { Value } from '@brine/values';
import { type Task, Worker, WorkerLostError, type WorkerOptions } from './worker.ts';

export interface PoolOptions extends WorkerOptions {
  /** Names the pool in its counter and messages. */
  readonly name: string;
  readonly maxWorkers: number;
  /** Tasks that may wait for a worker. One more is refused at once. */
  readonly maxQueued: number;
  readonly idleMs: number;
  readonly counters: Counters;
}

export class PoolFullError extends Error {}

/** The other workers of a burst give their memory back sooner. */
const KEPT_WARM = 2;
const SURPLUS_IDLE_MS = 3000;

/** Warm worker processes, started on demand and retired when idle. */
export class WorkerPool {
  private readonly options: PoolOptions;
  private readonly workers = new Set<Worker>();
  /** The most recently used is last, and is used next, so that the others can retire. */
  private idle: { worker: Worker; timer: NodeJS.Timeout }[] = [];
  private readonly waiting: { since: number; resolve(): void; reject(error: Error): void }[] = [];
  private readonly outdated = new WeakSet<Worker>();
  private readonly unwatch: () => void;
  private busy = 0;
  private closedBecause: string | undefined;

  constructor(options: PoolOptions) {
    this.options = options;
    this.unwatch = options.counters.watch('workers', options.name, () => ({
      ...lineState(this.waiting),
      busy: this.busy,
    }));
  }

  get size(): number {
    return this.workers.size;
  }

  /** Rejects with what the task threw, or with `WorkerLostError` or `PoolFullError`. */
  async run(task: Task): Promise<Value> {
    await this.takeTurn();
    let worker: Worker | undefined;
    try {
      if (this.closedBecause) throw new WorkerLostError(this.closedBecause);
      task.confirm?.();
      worker = this.takeIdle() ?? this.start();
      return await worker.run(task);
    } finally {
      if (worker && this.outdated.has(worker)) worker.retire();
      else if (worker?.isUsable) this.park(worker);
      this.passTurn();
    }
  }

  /** Starts a worker for a task that is about to come, unless there is one. */
  warmUp(): void {
    if (this.workers.size === 0 && !this.closedBecause) this.park(this.start());
  }

  /** Later tasks get new workers. Those that are busy finish first. */
  renew(): void {
    for (const worker of this.workers) this.outdated.add(worker);
    for (let worker = this.takeIdle(); worker; worker = this.takeIdle()) worker.retire();
  }

  /** Refuses what is waiting, and ends what is running: gently, then for certain after `graceMs`. */
  async close(reason: string, graceMs = 2000): Promise<void> {
    this.closedBecause = reason;
    this.unwatch();
    for (const waiter of this.waiting.splice(0)) waiter.reject(new WorkerLostError(reason));
    this.renew();
    for (const worker of this.workers) if (worker.release()) this.workers.delete(worker);
    for (const worker of this.workers) if (worker.isUsable) worker.kill(reason, 'SIGTERM');
    const timer = setTimeout(() => {
      for (const worker of this.workers) worker.kill(reason);
    }, graceMs);
    await Promise.all([...this.workers].map((worker) => worker.ended));
    clearTimeout(timer);
  }

  private async takeTurn(): Promise<void> {
    const { name, maxWorkers, maxQueued, counters, log } = this.options;
    if (this.busy < maxWorkers) this.busy++;
    else if (this.waiting.length < maxQueued)
      await new Promise<void>((resolve, reject) => this.waiting.push({ since: performance.now(), resolve, reject }));
    else {
      const message = `all ${maxWorkers} ${name} workers are busy, and ${maxQueued} tasks are waiting`;
      if (counters.add(`${name}_tasks_refused`)) log.error(`Refused a task: ${message}`);
      throw new PoolFullError(message);
    }
  }

  private passTurn(): void {
    const next = this.waiting.shift();
    if (next) next.resolve();
    else this.busy--;
  }

  private start(): Worker {
    const worker = new Worker(this.options);
    this.workers.add(worker);
    void worker.ended.then(() => {
      this.workers.delete(worker);
      this.unpark(worker);
    });
    return worker;
  }

  private takeIdle(): Worker | undefined {
    const worker = this.idle.at(-1)?.worker;
    if (worker) this.unpark(worker);
    return worker;
  }

  private park(worker: Worker): void {
    const retire = (): void => {
      this.unpark(worker);
      worker.retire();
    };
    const idleMs = Math.min(
      this.options.idleMs,
      this.idle.length < KEPT_WARM ? Number.POSITIVE_INFINITY : SURPLUS_IDLE_MS,
    );
    this.idle.push({ worker, timer: setTimeout(retire, idleMs) });
  }

  private unpark(worker: Worker): void {
    clearTimeout(this.idle.find((entry) => entry.worker === worker)?.timer);
    this.idle = this.idle.filter((entry) => entry.worker !== worker);
  }
}
