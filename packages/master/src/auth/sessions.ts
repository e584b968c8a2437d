import { Cipher } from '@brine/crypto';
import type { Value } from '@brine/values';
import type { AcceptedKey } from './accepted-keys.ts';

/** How far a request's time may stray from what the minion's clock should show. It covers Salt's own retries. */
export const CLOCK_TOLERANCE_SECONDS = 300;
const MAX_REMEMBERED_REQUESTS = 20_000;

const monotonicSeconds = (): number => performance.now() / 1000;

/**
 * One minion's key for requests, and what makes a replay of them harmless. On a single master it lives only in memory.
 * One that can no longer tell a replay from a new request is ended, which costs its minion one sign-in.
 */
export class Session {
  readonly cipher: Cipher;
  readonly keyFingerprint: string;
  private readonly startedAt: number;
  /** The minion's clock less ours, so that a minion whose clock is simply wrong still works. */
  protected clockOffset: number | undefined;
  /** When each nonce came, oldest first. Whole seconds take no memory of their own. */
  private readonly seenAt = new Map<string, number>();
  /** Without those that turned out to be null, as that to every return is. */
  private readonly answers = new Map<string, Promise<Value>>();

  constructor(keyFingerprint: string, cipher = new Cipher(), startedAt = monotonicSeconds()) {
    this.keyFingerprint = keyFingerprint;
    this.cipher = cipher;
    this.startedAt = startedAt;
  }

  get ageSeconds(): number {
    return this.now() - this.startedAt;
  }

  /** False for a request that is stale or from the future, or when too many are remembered. */
  canVouchFor(sentAt: number | undefined): boolean {
    const now = this.now();
    for (const [nonce, at] of this.seenAt) {
      if (now - at <= 2 * CLOCK_TOLERANCE_SECONDS) break;
      this.forget(nonce);
    }
    if (this.seenAt.size >= MAX_REMEMBERED_REQUESTS) return false;
    if (sentAt === undefined) return true;
    this.clockOffset ??= sentAt - now;
    return Math.abs(sentAt - now - this.clockOffset) <= CLOCK_TOLERANCE_SECONDS;
  }

  /** Runs `effect` for the first request with this nonce. A repeat gets the same answer; after a failure, a new try. */
  once(nonce: string, effect: () => Promise<Value>): Promise<Value> {
    if (this.seenAt.has(nonce)) return this.answers.get(nonce) ?? Promise.resolve(null);
    const answer = effect();
    this.seenAt.set(nonce, Math.ceil(this.now()));
    this.answers.set(nonce, answer);
    answer.then(
      (value) => value === null && this.answers.delete(nonce),
      () => this.forget(nonce),
    );
    return answer;
  }

  private forget(nonce: string): void {
    this.seenAt.delete(nonce);
    this.answers.delete(nonce);
  }

  /** In seconds. */
  protected now(): number {
    return monotonicSeconds();
  }
}

export class Sessions {
  protected readonly byId = new Map<string, Session>();
  private readonly lifetimeSeconds: number;

  /** A lifetime of zero has no end. */
  constructor(lifetimeSeconds: number) {
    this.lifetimeSeconds = lifetimeSeconds || Number.POSITIVE_INFINITY;
  }

  ids(): string[] {
    return [...this.byId.keys()];
  }

  find(id: string, key: AcceptedKey): Session | undefined {
    const session = this.byId.get(id);
    const current = session?.keyFingerprint === key.fingerprint;
    return current && session.ageSeconds < this.lifetimeSeconds ? session : undefined;
  }

  /** A minion's daemon, its jobs and `salt-call` each sign in, and must share one session. */
  open(id: string, key: AcceptedKey): Session {
    const session = this.find(id, key) ?? this.create(id, key);
    this.byId.set(id, session);
    return session;
  }

  end(id: string): void {
    this.byId.delete(id);
  }

  protected create(_id: string, key: AcceptedKey): Session {
    return new Session(key.fingerprint);
  }
}
