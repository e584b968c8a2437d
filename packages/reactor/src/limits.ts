/** However busy a group stays, it is released after this many quiet periods. */
const LONGEST_HOLD = 10;
/** Groups that one rule may keep track of. */
export const MAX_GROUPS = 10_000;

/** Holds each group's latest item until the group has been quiet for a while. */
export class Debouncer {
  private readonly quietMs: number;
  private readonly held = new Map<string, { since: number; timer: NodeJS.Timeout; onReplaced?: () => void }>();

  constructor(quietMs: number) {
    this.quietMs = quietMs;
  }

  /** `release` replaces the group's earlier one. With no room for a new group, it is called at once. */
  hold(group: string, release: () => void, onReplaced?: () => void): void {
    const [earlier, now] = [this.held.get(group), performance.now()];
    if (!earlier && this.held.size >= MAX_GROUPS) {
      release();
      return;
    }
    clearTimeout(earlier?.timer);
    earlier?.onReplaced?.();
    const since = earlier?.since ?? now;
    const end = (): void => {
      this.held.delete(group);
      release();
    };
    const waitMs = Math.min(this.quietMs, since + LONGEST_HOLD * this.quietMs - now);
    if (waitMs <= 0) end();
    else this.held.set(group, { since, timer: setTimeout(end, waitMs), onReplaced });
  }

  /** Forgets what is held, and tells how much that was. */
  clear(): number {
    const count = this.held.size;
    for (const { timer } of this.held.values()) clearTimeout(timer);
    this.held.clear();
    return count;
  }
}

/** Lets a group pass so many times within any one period. */
export class RateLimiter {
  private readonly events: number;
  private readonly periodMs: number;
  /** The group that passed longest ago is first. */
  private readonly groups = new Map<string, { passed: number[]; announced: number }>();

  constructor({ events, periodMs }: { events: number; periodMs: number }) {
    this.events = events;
    this.periodMs = periodMs;
  }

  /** `announce` is a refusal too: the group's first in a period. */
  judge(name: string): 'pass' | 'announce' | 'refuse' {
    const now = performance.now();
    const group = this.groups.get(name) ?? { passed: [], announced: -Infinity };
    while ((group.passed[0] ?? Infinity) <= now - this.periodMs) group.passed.shift();
    if (group.passed.length >= this.events) {
      if (now - group.announced < this.periodMs) return 'refuse';
      group.announced = now;
      return 'announce';
    }
    group.passed.push(now);
    this.groups.delete(name);
    const [oldest = ''] = this.groups.keys();
    if (this.groups.size >= MAX_GROUPS) this.groups.delete(oldest);
    this.groups.set(name, group);
    return 'pass';
  }
}
