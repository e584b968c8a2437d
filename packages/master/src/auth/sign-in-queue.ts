import { type Counters, lineState } from '@brine/host';
import { Refusal } from '../requests/refusal.ts';

/** About 30,000 sign-ins. For one more, the oldest is refused. */
const MAX_WAITING_BYTES = 32 * 1024 * 1024;
/** A real sign-in has about this size. What waits with a smaller request takes as much memory. */
const USUAL_BYTES = 1024;
/** A request that is larger than this is refused if it would have to wait. */
const MAX_REQUEST_BYTES = 64 * 1024;
/** By then its minion has given up, or is about to. */
const MAX_WAIT_MS = 30_000;

interface Waiting {
  readonly since: number;
  readonly bytes: number;
  start(): void;
  refuse(reason: Refusal): void;
}

/**
 * Lets a few sign-ins proceed at a time, so that a storm of them leaves the master free for other requests. The newest
 * goes first: Salt's minions give up after five seconds, and in order of arrival a long queue would serve only those.
 */
export class SignInQueue {
  private readonly atOnce: number;
  private readonly counters: Counters;
  private readonly waiting: Waiting[] = [];
  private bytes = 0;
  private busy = 0;

  constructor(name: string, atOnce: number, counters: Counters) {
    this.atOnce = atOnce;
    this.counters = counters;
    counters.watch('requests', name, () => ({ ...lineState(this.waiting), busy: this.busy }));
  }

  /** `size` is that of the request. */
  async run<T>(size: number, work: () => Promise<T>): Promise<T> {
    if (this.busy < this.atOnce) this.busy++;
    else await this.turn(Math.max(size, USUAL_BYTES));
    try {
      return await work();
    } finally {
      this.passTurn();
    }
  }

  private turn(bytes: number): Promise<void> {
    return new Promise((start, refuse) => {
      if (bytes > MAX_REQUEST_BYTES) throw this.refusal();
      this.waiting.push({ since: performance.now(), bytes, start, refuse });
      this.bytes += bytes;
      this.shed();
    });
  }

  private passTurn(): void {
    this.shed();
    const next = this.waiting.pop();
    this.bytes -= next?.bytes ?? 0;
    // Not at once: a sign-in that fails early would start the next before any other request is read.
    if (next) setImmediate(next.start);
    else this.busy--;
  }

  private shed(): void {
    const tooOld = performance.now() - MAX_WAIT_MS;
    for (let [oldest] = this.waiting; oldest; [oldest] = this.waiting) {
      if (this.bytes <= MAX_WAITING_BYTES && oldest.since >= tooOld) return;
      this.waiting.shift();
      this.bytes -= oldest.bytes;
      oldest.refuse(this.refusal());
    }
  }

  private refusal(): Refusal {
    const isLogged = this.counters.add('sign_ins_deferred');
    return new Refusal('too many sign-ins are waiting. Its minion will try again', isLogged ? undefined : 'routine');
  }
}
