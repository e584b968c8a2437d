import type { QueueState } from '@brine/host';
import { Lane, type LaneOptions, type Pending } from './lane.ts';
import type { Rendering } from './reaction.ts';

const MAX_BYTES = 256 * 1024 * 1024;

export interface QueueOptions extends Pick<LaneOptions, 'pool' | 'ask' | 'maxWorkers'> {
  /** Events that may wait to be rendered. */
  readonly maxWaiting: number;
  /** Events whose reactions may be under way. */
  readonly maxActive: number;
  /** Resolves when the event's reactions have ended. It never rejects. */
  react(event: Pending, rendering: Rendering): Promise<unknown>;
}

/** Events on their way to being rendered. Files that prove slow move to a lane of their own, until that has caught up. */
export class RenderQueue {
  private readonly options: QueueOptions;
  private readonly quick: Lane;
  private readonly slow: Lane;
  private readonly slowFiles = new Set<string>();
  private count = 0;
  private bytes = 0;
  private active = 0;
  private reacting = 0;

  constructor(options: QueueOptions) {
    this.options = options;
    const shared: Omit<LaneOptions, 'onSlow'> = {
      ...options,
      room: () => options.maxActive - this.active,
      onTaken: (count) => (this.active += count),
      onRendered: (event, rendering) => this.finish(event, rendering),
    };
    this.quick = new Lane({ ...shared, onSlow: (event) => this.divert(keyOf(event)) });
    this.slow = new Lane({ ...shared, onSlow() {} });
  }

  get state(): QueueState {
    return { waiting: this.count, busy: this.reacting };
  }

  hasRoomFor(body: Buffer): boolean {
    return this.count < this.options.maxWaiting && this.bytes + body.length <= MAX_BYTES;
  }

  /** False when the queue is full. */
  add(event: Pending): boolean {
    if (!this.hasRoomFor(event.body)) return false;
    this.count++;
    this.bytes += event.body.length;
    if (this.slowFiles.size > 0 && this.slow.isIdle) this.slowFiles.clear();
    (this.slowFiles.has(keyOf(event)) ? this.slow : this.quick).add(event);
    return true;
  }

  /** Forgets what is waiting, and tells how much that was. */
  clear(): number {
    return this.quick.remove(() => true).length + this.slow.remove(() => true).length;
  }

  private divert(key: string): void {
    this.slowFiles.add(key);
    for (const event of this.quick.remove((waiting) => keyOf(waiting) === key)) this.slow.add(event);
  }

  private finish(event: Pending, rendering: Rendering): void {
    this.count--;
    this.bytes -= event.body.length;
    this.reacting++;
    void this.options.react(event, rendering).then(() => {
      this.active--;
      this.reacting--;
      this.quick.advance();
      this.slow.advance();
    });
  }
}

function keyOf({ files }: Pending): string {
  return files.join('\n');
}
