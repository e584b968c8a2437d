import { errorMessage } from '@brine/host';
import type { Value } from '@brine/values';
import { type Occasion, type Rendering, renderingFromValue } from './reaction.ts';

/** A worker ends its batch after an event that took this long. */
export const SLOW_MS = 150;
/** By now the worker is sure to end its batch, so the rest can go to another without being rendered twice. */
const STUCK_MS = 2 * SLOW_MS;
const BATCH_SIZE = 200;
const RENDER_TIMEOUT_MS = 180_000;

/** An event, and the files to render for it. */
export interface Pending {
  readonly tag: string;
  readonly body: Buffer;
  readonly files: readonly string[];
  readonly occasion?: Occasion | undefined;
}

/** Workers whose task `render` is `renderBatch`. */
export interface RenderPool {
  run(task: {
    name: string;
    argument: Value;
    services: Record<string, (argument: Value) => Value | Promise<Value>>;
    timeoutMs: number;
  }): Promise<Value>;
}

export interface LaneOptions {
  readonly pool: RenderPool;
  readonly maxWorkers: number;
  /** Serves the functions that templates call. */
  ask(service: string, argument: Value): Promise<Value>;
  /** How many more events may be started on now. */
  room(): number;
  /** Each event is started on, and then either rendered or put back. */
  onTaken(count: number): void;
  /** Called once for each event. */
  onRendered(event: Pending, rendering: Rendering): void;
  onSlow(event: Pending): void;
}

/**
 * Renders events in order, in batches, through one worker. When that is stuck on a template, it is left to finish, and
 * another takes over the rest of its batch.
 */
export class Lane {
  private readonly options: LaneOptions;
  private waiting: Pending[] = [];
  private workers = 0;
  private hasLeader = false;

  constructor(options: LaneOptions) {
    this.options = options;
  }

  get isIdle(): boolean {
    return this.workers === 0 && this.waiting.length === 0;
  }

  add(event: Pending): void {
    this.waiting.push(event);
    this.advance();
  }

  /** Gives up the waiting events that pass the test. */
  remove(test: (event: Pending) => boolean): Pending[] {
    const removed = this.waiting.filter(test);
    this.waiting = this.waiting.filter((event) => !test(event));
    return removed;
  }

  advance(): void {
    const { maxWorkers, room } = this.options;
    if (this.hasLeader || this.waiting.length === 0 || this.workers >= maxWorkers || room() <= 0) return;
    this.hasLeader = true;
    this.workers++;
    void this.runBatch().finally(() => {
      this.workers--;
      this.advance();
    });
  }

  private async runBatch(): Promise<void> {
    const { pool, ask, room, onTaken, onRendered, onSlow } = this.options;
    let batch: Pending[] | undefined;
    let watchdog: NodeJS.Timeout | undefined;
    let lastSlow: Pending | undefined;
    let [leading, reports] = [true, 0];
    const take = (count: number): Pending[] => {
      const taken = this.waiting.splice(0, count);
      onTaken(taken.length);
      return taken;
    };
    const stepAside = (keep: number, slow?: Pending): void => {
      const rest = batch?.splice(keep) ?? [];
      this.waiting.unshift(...rest);
      onTaken(-rest.length);
      if (slow) onSlow(slow);
      if (leading) this.hasLeader = false;
      leading = false;
      this.advance();
    };
    // If this process was the one held up, reports are waiting to be read first.
    const check = (before = reports): void =>
      void setImmediate(() => leading && reports === before && stepAside(1, batch?.[0]));
    const services = {
      take: (): Value => {
        batch = take(Math.min(BATCH_SIZE, room()));
        watchdog = setTimeout(check, STUCK_MS);
        return batch.map(({ body, files }) => [body, [...files]]);
      },
      rendered: (report: Value): null => {
        const [[rendering, wasSlow], event] = [report as [Value, boolean], batch?.shift()];
        reports++;
        watchdog?.refresh();
        if (event) onRendered(event, renderingFromValue(rendering));
        if (wasSlow) lastSlow = event;
        return null;
      },
      ask: (question: Value) => ask(...(question as [string, Value])),
    };
    try {
      await pool.run({ name: 'render', argument: null, services, timeoutMs: RENDER_TIMEOUT_MS });
    } catch (error) {
      // One event takes the blame even when no worker could start, or the lane would try for ever.
      const event = (batch ?? take(1)).shift();
      const reason = `Rendering did not finish: ${errorMessage(error)}`;
      if (event)
        onRendered(event, { reactions: [], faults: [{ file: event.files.join(', '), line: null, id: null, reason }] });
    } finally {
      clearTimeout(watchdog);
      stepAside(0, lastSlow);
    }
  }
}
