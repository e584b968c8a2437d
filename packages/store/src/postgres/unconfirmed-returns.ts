import { type ReturnRecord, type Store, StoreUnavailable } from '../store.ts';

/** Beyond this the oldest are forgotten, and their next try counts as a repeat. */
const MAX_UNCONFIRMED = 200_000;

/**
 * Returns whose commit may have happened without this master hearing of it. Their next try must count as the first, or
 * nobody would announce them. The time of receipt tells this master's copy from one that another has stored.
 */
export class UnconfirmedReturns {
  private readonly store: Pick<Store, 'returns'>;
  private readonly limit: number;
  private readonly receivedAt = new Map<string, number>();

  constructor(store: Pick<Store, 'returns'>, limit = MAX_UNCONFIRMED) {
    this.store = store;
    this.limit = limit;
  }

  /** `write` tells whether the return was new. So does this, but it is true for one that only a lost commit stored. */
  async add(given: ReturnRecord, write: (record: ReturnRecord) => Promise<boolean>): Promise<boolean> {
    const { jid, minion } = given;
    const key = `${jid}/${minion}`;
    const earlier = this.receivedAt.get(key);
    const record = earlier === undefined ? given : { ...given, receivedAt: earlier };
    try {
      if (await write(record)) {
        this.receivedAt.delete(key);
        return true;
      }
    } catch (error) {
      if (error instanceof StoreUnavailable && !this.receivedAt.has(key)) this.note(key, record.receivedAt);
      throw error;
    }
    if (earlier === undefined) return false;
    const [stored] = await this.store.returns(jid, [minion]);
    return this.receivedAt.delete(key) && stored?.receivedAt === earlier;
  }

  private note(key: string, receivedAt: number): void {
    const [oldest] = this.receivedAt.keys();
    if (oldest !== undefined && this.receivedAt.size >= this.limit) this.receivedAt.delete(oldest);
    this.receivedAt.set(key, receivedAt);
  }
}
