import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { MinionFacts } from '@brine/match';
import type { MinionRecord, Store } from '@brine/store';
import { Dict, dictAt, equals, textAt, truthy, unpack } from '@brine/values';
import type { AcceptedKey, AcceptedKeys } from './auth/accepted-keys.ts';
import { SharedValues } from './shared-values.ts';

const FIELDS = ['protocol', 'grains', 'pillar', 'mine'] as const;
type Field = (typeof FIELDS)[number];

/** What the master has learnt about each minion, in memory for targeting and in the store for restarts. */
export class MinionRecords {
  /** A cluster's way to hear of the other masters' changes, and to tell them of one. */
  sharing: { catchUp(): Promise<void>; announce(id: string): Promise<void> } | undefined;
  private readonly opts: Dict;
  private readonly store: Store;
  private readonly byId = new Map<string, MinionRecord>();
  private readonly values = new SharedValues();
  /** The fields that the store has refused, by minion. */
  private readonly unsaved = new Map<string, Field[]>();

  constructor(opts: Dict, store: Store) {
    this.opts = opts;
    this.store = store;
  }

  /** Minions do not resend their grains to a new master, so those that Salt had cached are taken over, with the mine. */
  async load(accepted: AcceptedKeys): Promise<void> {
    for (const record of await this.store.minions()) this.keep(record);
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
    const isDue = (field: Field): boolean | undefined =>
      !equals(old?.[field] ?? null, record[field] ?? null) || this.unsaved.get(id)?.includes(field);
    const fields = FIELDS.filter(isDue);
    if (old && fields.length === 0) return;
    this.keep(record);
    await this.save(record, fields);
  }

  /** Takes over what other masters have stored: for these minions, or for all. */
  async reload(ids?: readonly string[]): Promise<void> {
    const stored = await this.store.minions(ids);
    for (const id of ids ?? [...this.byId.keys()]) this.drop(id);
    for (const record of stored) this.keep(record);
  }

  /** Writes what the store refused earlier. */
  async saveUnsaved(): Promise<void> {
    // The minion may since have told another master something newer.
    await this.sharing?.catchUp();
    const records = [...this.unsaved.keys()].flatMap((id) => this.byId.get(id) ?? []);
    await Promise.all(records.map((record) => this.save(record, this.unsaved.get(record.id) ?? [])));
  }

  /** Forgets the minions whose key has been removed or replaced. */
  async forgetRemoved(accepted: AcceptedKeys): Promise<void> {
    const gone = [...this.byId.values()].filter(({ id, keyFingerprint }) => {
      const key = accepted.get(id);
      return key ? key.fingerprint !== keyFingerprint : !truthy(this.opts.get('preserve_minion_cache'));
    });
    for (const { id } of gone) this.drop(id);
    // Jobs also wait for minions that have no record yet, or whose record is preserved.
    const cancelling = this.store.deliveries.cancel((id) => !accepted.get(id));
    await Promise.all([cancelling, ...gone.map(({ id }) => this.store.removeMinion(id))]);
  }

  /** Only the changed fields, since another master may be changing the others. */
  private async save(record: MinionRecord, fields: Field[]): Promise<void> {
    this.unsaved.delete(record.id);
    try {
      await this.store.saveMinion(record, fields);
    } catch (error) {
      this.unsaved.set(record.id, [...new Set([...fields, ...(this.unsaved.get(record.id) ?? [])])]);
      throw error;
    }
    await this.sharing?.announce(record.id);
  }

  private keep(record: MinionRecord): void {
    const kept = this.byId.get(record.id);
    const [grains, pillar] = (['grains', 'pillar'] as const).map((field) => {
      const data = record[field];
      return data && data !== kept?.[field] ? this.values.of(data) : data;
    });
    this.byId.set(record.id, { ...record, grains, pillar });
  }

  private drop(id: string): void {
    this.byId.delete(id);
    this.unsaved.delete(id);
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
