import type { Cipher } from '@brine/crypto';
import { errorMessage } from '@brine/host';
import type { SessionRow, SessionTable } from '@brine/store';
import { numberAt, type Value } from '@brine/values';
import type { AcceptedKey } from '../auth/accepted-keys.ts';
import { CLOCK_TOLERANCE_SECONDS, Session, Sessions } from '../auth/sessions.ts';
import { Refusal } from '../requests/refusal.ts';
import type { Surroundings } from '../surroundings.ts';
import { Batches } from './batches.ts';
import type { Feed } from './feed.ts';
import type { RequestRegister } from './request-register.ts';
import type { ClusterSecrets } from './secrets.ts';

/** How far two masters' first readings of a minion's clock may differ. */
const CLOCK_AGREEMENT_SECONDS = 60;
/** After this, no master finds a request fresh. */
export const REQUEST_MEMORY_MS = 2 * (CLOCK_TOLERANCE_SECONDS + CLOCK_AGREEMENT_SECONDS) * 1000;

interface Parts {
  readonly table: SessionTable;
  readonly feed: Feed;
  readonly secrets: ClusterSecrets;
  readonly register: RequestRegister;
}

/** What a session needs of the cluster. */
interface Commons extends Pick<Parts, 'feed' | 'register'> {
  /** Rejects unless the cluster has, or now takes, about the same offset. */
  agreeOnClock(session: SharedSession, offset: number): Promise<void>;
}

/** A session on one of the masters that hold it. They share its key, its view of the minion's clock, and its nonces. */
class SharedSession extends Session {
  readonly id: string;
  readonly salt: string;
  private readonly commons: Commons;
  private isClockAgreed: boolean;
  private agreement: Promise<void> | undefined;

  constructor(commons: Commons, row: SessionRow, cipher: Cipher | undefined) {
    super(row.fingerprint, cipher, row.startedAt / 1000);
    [this.commons, this.id, this.salt] = [commons, row.id, row.salt];
    this.clockOffset = row.clockOffset ?? undefined;
    this.isClockAgreed = row.clockOffset !== null;
  }

  override canVouchFor(sentAt: number | undefined): boolean {
    if (!super.canVouchFor(sentAt)) return false;
    // Even a request without an effect fixes the clock, as on a single master.
    if (!this.isClockAgreed) this.agreeOnClock().catch(() => undefined);
    return true;
  }

  override once(nonce: string, effect: () => Promise<Value>): Promise<Value> {
    return super.once(nonce, async () => {
      await this.agreeOnClock();
      return this.commons.register.once(this.id, nonce, effect);
    });
  }

  protected override now(): number {
    return this.commons.feed.clock.earliest / 1000;
  }

  /** Otherwise an old request could pass for the first on a master that has seen none. */
  private async agreeOnClock(): Promise<void> {
    if (this.isClockAgreed || this.clockOffset === undefined) return;
    this.agreement ??= this.commons.agreeOnClock(this, this.clockOffset).finally(() => {
      this.agreement = undefined;
    });
    await this.agreement;
    this.isClockAgreed = true;
  }
}

type Proposal = Parameters<SessionTable['agreeOnClocks']>[0][number];

/** The sessions that this master has met. The database has them all. */
export class SharedSessions extends Sessions {
  private readonly scope: Surroundings;
  private readonly parts: Parts;
  private readonly commons: Commons;
  private readonly reads: Batches<string, Map<string, SessionRow>>;
  private readonly openings: Batches<[string, string], Map<string, SessionRow>>;
  /** Sessions that are ended here and not yet in the database, by salt. */
  private readonly ending = new Set<string>();

  constructor(scope: Surroundings, parts: Parts) {
    const lifetime = numberAt(scope.opts, 'publish_session') ?? 0;
    super(lifetime);
    const { table, feed, register } = parts;
    [this.scope, this.parts] = [scope, parts];
    this.reads = new Batches(scope.counters, (ids) => table.of(ids));
    this.openings = new Batches(scope.counters, (wanted) =>
      table.open(new Map(wanted), lifetime > 0 ? feed.clock.latest - lifetime * 1000 : 0),
    );
    const clocks = new Batches(scope.counters, (proposals: Proposal[]) => table.agreeOnClocks(proposals));
    const agreeOnClock = async ({ id, salt }: SharedSession, offset: number): Promise<void> => {
      const agreed = (await clocks.add({ id, salt, offset })).get(salt) ?? Number.NaN;
      if (Math.abs(agreed - offset) <= CLOCK_AGREEMENT_SECONDS) return;
      this.drop(id, salt);
      throw new Refusal(`a request from ${id} may be a replay, or its session has ended`, 'routine');
    };
    this.commons = { feed, register, agreeOnClock };
    feed.follow({
      restart: () => this.byId.clear(),
      onRow: ({ keyIds }) => keyIds?.forEach((id) => void this.byId.delete(id)),
    });
    feed.on('sessionEnded', ({ body }) => this.drop(...(body as [string, string])));
  }

  /** For a sign-in: makes `open` give the session that every master gives. */
  async prepare(id: string, key: AcceptedKey): Promise<void> {
    const stored = await this.refresh(id);
    if (stored && this.find(id, key)) return;
    let row = (await this.openings.add([id, key.fingerprint])).get(id);
    if (row && this.ending.has(row.salt)) {
      await this.endEverywhere(id, row.salt);
      row = (await this.openings.add([id, key.fingerprint])).get(id);
    }
    if (!row) throw new Refusal(`the session of ${id} has just ended`, 'routine');
    this.adopt(row);
  }

  /** Looks for a session that another master has begun, and tells whether there is one. */
  async refresh(id: string): Promise<boolean> {
    const row = (await this.reads.add(id)).get(id);
    if (!row || this.ending.has(row.salt)) return false;
    this.adopt(row);
    return true;
  }

  /** Tells whether the session has changed between two calls. */
  saltOf(id: string): string | undefined {
    return (this.byId.get(id) as SharedSession | undefined)?.salt;
  }

  override end(id: string): void {
    const salt = this.saltOf(id);
    super.end(id);
    if (!salt) return;
    this.endEverywhere(id, salt).catch((error) => {
      this.scope.log.debug(`The session of ${id} has yet to end on the other masters: ${errorMessage(error)}`);
    });
  }

  /** For version 2, which has no key of its own, and only needs its nonces remembered. */
  protected override create(id: string, { fingerprint }: AcceptedKey): Session {
    const row = { id, fingerprint, salt: '', startedAt: this.parts.feed.clock.earliest, clockOffset: null };
    return new SharedSession(this.commons, row, undefined);
  }

  private async endEverywhere(id: string, salt: string): Promise<void> {
    this.ending.add(salt);
    await this.parts.table.end(id, salt);
    this.ending.delete(salt);
    this.parts.feed.send('sessionEnded', [id, salt]);
  }

  private adopt(row: SessionRow): void {
    if (this.saltOf(row.id) === row.salt) return;
    const cipher = this.parts.secrets.sessionCipher(row.id, row.fingerprint, row.salt);
    this.byId.set(row.id, new SharedSession(this.commons, row, cipher));
  }

  private drop(id: string, salt: string): void {
    if (this.saltOf(id) === salt) this.byId.delete(id);
  }
}
