import { uptime } from 'node:os';

/** In milliseconds. */
export interface Clock {
  /** Since the epoch. It jumps when the host's clock is set. */
  now(): number;
  /** Since some start. It never jumps. */
  elapsed(): number;
  /** Gives a way to cancel. */
  after(ms: number, act: () => void): () => void;
}

export const systemClock: Clock = {
  now: () => Date.now(),
  // Unlike Node's own monotonic clock, this goes on while the host is suspended.
  elapsed: () => Math.round(uptime() * 1000),
  after(ms, act) {
    const timer = setTimeout(act, ms);
    return () => clearTimeout(timer);
  },
};
