import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { MinionFacts } from '@brine/match';
import type { MinionRecord, Store } from '@brine/store';
import { Dict, dictAt, equals, textAt, truthy, unpack } from '@brine/values';
import type { AcceptedKey, AcceptedKeys } from './auth/accepted-keys.ts';

/** What the master has learnt about each minion, in memory for targeting and in the store for restarts. */
export class MinionRecords {
  private readonly opts: Dict;
  private readonly store: Store;
  private readonly byId = new Map<string, MinionRecord>();
  private readonly unsaved = new Set<string>();

  constructor(opts: Dict, store: Store) {
    this.opts = opts;
    this.store = store;
  }

  /** Minions do not resend their grains to a new master, so those that Salt had cached are taken over, with the mine. */
  async load(accepted: AcceptedKeys): Promise<void> {
    for (const record of await this.store.minions()) this.byId.set(record.id, record);
    const unknown = accepted.ids().filter((id) => !this.byId.has(id));
    await Promise.all(
      unknown.map((id) => {
        const { mine, ...facts } = readSaltCache(this.opts, id);
        const cached: Cached = truthy(this.opts.get('minion_data_cache')) ? { ...facts, mine } : { mine };
        const key = (cached.grains ?? mine) && accepted.get(id);
        return key && this.update(id, key, cached);
      }),
    );
  }

  /** Undefined until the minion has sent its grains. */
  facts(id: string): MinionFacts | undefined {
    const record = this.byId.get(id);
    return record?.grains && { id, grains: record.grains, pillar: record.pillar ?? new Dict() };
  }

  mine(id: string, key: AcceptedKey | undefined): Dict | undefined {
    return key && this.under(id, key)?.mine;
  }

  protocol(id: string, key: AcceptedKey): number {
    return this.under(id, key)?.protocol ?? 0;
  }

  async update(id: string, key: AcceptedKey, changes: Partial<MinionRecord>): Promise<void> {
    const old = this.under(id, key);
    const blank = { id, keyFingerprint: key.fingerprint, protocol: 0, grains: undefined, pillar: undefined };
    const record = { ...(old ?? blank), ...changes };
    const unchanged = (field: 'protocol' | keyof Cached): boolean =>
      equals(old?.[field] ?? null, record[field] ?? null);
    if (old && !this.unsaved.has(id) && (['protocol', 'grains', 'pillar', 'mine'] as const).every(unchanged)) return;
    this.byId.set(id, record);
    await this.save(record);
  }

  /** Writes what the store refused earlier. */
  async saveUnsaved(): Promise<void> {
    await Promise.all([...this.unsaved].flatMap((id) => this.byId.get(id) ?? []).map((record) => this.save(record)));
  }

  /** Forgets the minions whose key has been removed or replaced. */
  async forgetRemoved(accepted: AcceptedKeys): Promise<void> {
    const gone = [...this.byId.values()].filter(({ id, keyFingerprint }) => {
      const key = accepted.get(id);
      return key ? key.fingerprint !== keyFingerprint : !truthy(this.opts.get('preserve_minion_cache'));
    });
    for (const { id } of gone) this.byId.delete(id);
    // Jobs also wait for minions that have no record yet, or whose record is preserved.
    const cancelling = this.store.deliveries.cancel((id) => !accepted.get(id));
    await Promise.all([cancelling, ...gone.map(({ id }) => this.store.removeMinion(id))]);
  }

  private async save(record: MinionRecord): Promise<void> {
    this.unsaved.delete(record.id);
    try {
      await this.store.saveMinion(record);
    } catch (error) {
      this.unsaved.add(record.id);
      throw error;
    }
  }

  private under(id: string, key: AcceptedKey): MinionRecord | undefined {
    const record = this.byId.get(id);
    return record?.keyFingerprint === key.fingerprint ? record : undefined;
  }
}

type Cached = Partial<Pick<MinionRecord, 'grains' | 'pillar' | 'mine'>>;

function readSaltCache(opts: Dict, id: string): Cached {
  const read = (...path: string[]): Dict | undefined => {
    try {
      const data = unpack(readFileSync(join(textAt(opts, 'cachedir') ?? '', ...path)));
      return data instanceof Dict ? data : undefined;
    } catch {
      // Only a cache: the minion's next pillar request fills the gap.
      return undefined;
    }
  };
  const before3008 = read('minions', id, 'data.p') ?? new Dict();
  return {
    grains: read('grains', `${id}.p`) ?? dictAt(before3008, 'grains'),
    pillar: read('pillar', `${id}.p`) ?? dictAt(before3008, 'pillar'),
    mine: read('mine', `${id}.p`) ?? read('minions', id, 'mine.p'),
  };
}
