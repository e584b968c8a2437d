/** An address may fail this many times as often as one user at it: several people may be behind a proxy. */
const USERS_PER_ADDRESS = 20;
export const MAX_TRACKED = 100_000;

/** Counts failed logins by user and address. A stranger cannot lock out a user who logs in from elsewhere. */
export class Throttle {
  /** Oldest first. */
  private readonly failures = new Map<string, { count: number; endsAt: number }>();
  private readonly maxFailures: number;
  private readonly windowMs: number;
  private readonly onOverflow: () => void;

  constructor(maxFailures: number, windowSeconds: number, onOverflow: () => void) {
    this.maxFailures = maxFailures;
    this.windowMs = windowSeconds * 1000;
    this.onOverflow = onOverflow;
  }

  /** Seconds until this user may try again from this address. Zero means now. */
  wait(address: string, user: string): number {
    const remaining = (key: string, limit: number): number => {
      const entry = this.failures.get(key);
      return entry && limit > 0 && entry.count >= limit ? entry.endsAt - performance.now() : 0;
    };
    const forAddress = remaining(address, this.maxFailures * USERS_PER_ADDRESS);
    return Math.ceil(Math.max(0, forAddress, remaining(`${address} ${user}`, this.maxFailures)) / 1000);
  }

  fail(address: string, user: string): void {
    const now = performance.now();
    for (const [key, { endsAt }] of this.failures) {
      if (endsAt > now && this.failures.size < MAX_TRACKED) break;
      if (endsAt > now) this.onOverflow();
      this.failures.delete(key);
    }
    for (const key of [address, `${address} ${user}`]) {
      const entry = this.failures.get(key) ?? { count: 0, endsAt: now + this.windowMs };
      entry.count++;
      this.failures.set(key, entry);
    }
  }

  succeed(address: string, user: string): void {
    this.failures.delete(`${address} ${user}`);
  }
}
