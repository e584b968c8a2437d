/** How full a queue is at this moment. */
export interface QueueState {
  readonly waiting: number;
  /** Items that have left the queue, and are being worked on. */
  readonly busy?: number;
  /** For how long the first in line has been held up. */
  readonly oldestMs?: number;
  /** Why the queue does not move, if that is known. */
  readonly fault?: string | undefined;
}

/** `socket` queues are measured in bytes, and the others in items. */
export type QueueKind = 'workers' | 'reactor' | 'returner' | 'requests' | 'socket';

export interface Queue extends QueueState {
  readonly kind: QueueKind;
  readonly name: string;
}

/** How often each noteworthy thing has happened in this process, such as a queue overflowing, and how full its queues are. */
export class Counters {
  private readonly counts = new Map<string, number>();
  private readonly watched = new Set<() => Promise<Queue>>();

  /** Counts one, and tells whether to log it: the 1st, 10th, 100th and so on, so that a flood stays readable. */
  add(name: string): boolean {
    const count = this.get(name) + 1;
    this.counts.set(name, count);
    return Number.isInteger(Math.log10(count));
  }

  get(name: string): number {
    return this.counts.get(name) ?? 0;
  }

  all(): ReadonlyMap<string, number> {
    return this.counts;
  }

  /** Makes a queue known to alerts and metrics. Gives the way to undo that. */
  watch(kind: QueueKind, name: string, read: () => QueueState | Promise<QueueState>): () => void {
    const reader = async (): Promise<Queue> => ({ kind, name, ...(await read()) });
    this.watched.add(reader);
    return () => void this.watched.delete(reader);
  }

  /** Queues that share a kind and a name are given as one. */
  async queues(): Promise<Queue[]> {
    const merged = new Map<string, Queue>();
    for (const queue of await Promise.all([...this.watched].map((read) => read()))) {
      const key = `${queue.kind} ${queue.name}`;
      const twin = merged.get(key);
      merged.set(key, twin ? together(queue, twin) : queue);
    }
    return [...merged.values()];
  }
}

function together(a: Queue, b: Queue): Queue {
  return {
    ...a,
    waiting: a.waiting + b.waiting,
    busy: (a.busy ?? 0) + (b.busy ?? 0),
    oldestMs: Math.max(a.oldestMs ?? 0, b.oldestMs ?? 0),
    fault: a.fault ?? b.fault,
  };
}

/** The state of a line, from the monotonic times at which its members joined it. */
export function lineState(line: readonly { readonly since: number }[]): QueueState {
  return { waiting: line.length, oldestMs: line[0] ? performance.now() - line[0].since : 0 };
}
