import { lineState, type QueueState } from '@brine/host';

export interface TurnstileLimits {
  /** Calls under way that have not yet proved slow. */
  readonly quick: number;
  /** Calls under way in all. */
  readonly total: number;
  readonly waiting: number;
  readonly slowAfterMs: number;
}

export interface Turn {
  /** From now on, the call has `slowAfterMs` in which to end as a quick one. */
  startClock(): void;
  /** Says that the call will take a while, which lets the next one start beside it. */
  slow(): void;
  end(): void;
}

/**
 * Admits calls in order. A burst of quick calls shares a few warm workers, since starting one costs as much as hundreds
 * of calls; a slow call stops counting against them, and so holds up nobody.
 */
export class Turnstile {
  private readonly limits: TurnstileLimits;
  private readonly line: { since: number; admit(turn: Turn): void }[] = [];
  private quick = 0;
  private total = 0;

  constructor(limits: TurnstileLimits) {
    this.limits = limits;
  }

  get state(): QueueState {
    return lineState(this.line);
  }

  /** Undefined when the line is full. */
  enter(): Promise<Turn> | undefined {
    if (this.line.length >= this.limits.waiting) return undefined;
    return new Promise((resolve) => {
      this.line.push({ since: performance.now(), admit: resolve });
      this.admit();
    });
  }

  private admit(): void {
    while (this.line.length > 0 && this.quick < this.limits.quick && this.total < this.limits.total) {
      this.line.shift()?.admit(this.begin());
    }
  }

  private begin(): Turn {
    this.quick++;
    this.total++;
    let isQuick = true;
    let timer: NodeJS.Timeout | undefined;
    const slow = (): void => {
      if (isQuick) this.quick--;
      isQuick = false;
      clearTimeout(timer);
      this.admit();
    };
    return {
      startClock: () => {
        timer = setTimeout(slow, this.limits.slowAfterMs);
      },
      slow,
      end: () => {
        this.total--;
        slow();
      },
    };
  }
}
