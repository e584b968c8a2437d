import type { Dict } from '@brine/values';
import { MINION_FIELDS, type MinionField, type MinionRecord } from '../store.ts';
import { Batches, type Write } from './batches.ts';
import { Blobs, decode, encode, fromText, toText } from './columns.ts';
import type { Postgres } from './postgres.ts';

const PARTS = ['grains', 'pillar', 'mine'] as const;
/** Rows read by one statement, so that none runs long in a large fleet. */
const PAGE = 1000;

interface Saved extends Pick<MinionRecord, 'keyFingerprint' | 'protocol'> {
  readonly fields: readonly MinionField[];
  /** In the order of `PARTS`. */
  readonly parts: readonly (Buffer | undefined)[];
}

interface Change extends Write {
  readonly row: string;
  /** Without it, the minion is removed. */
  readonly saved?: Saved;
}

type Row = { id: string; key_fingerprint: string; protocol: number } & Record<(typeof PARTS)[number], Buffer | null>;

export class PostgresMinions {
  readonly changes: Batches<Change>;
  private readonly postgres: Postgres;

  constructor(postgres: Postgres) {
    this.postgres = postgres;
    this.changes = new Batches(postgres, (changes) => this.commit(changes));
  }

  async save(record: MinionRecord, fields: readonly MinionField[] = MINION_FIELDS): Promise<void> {
    const { id, keyFingerprint, protocol } = record;
    const parts = PARTS.map((name) => record[name] && encode(record[name]));
    const bytes = parts.reduce((total, part) => total + (part?.length ?? 0), 0);
    await this.changes.add({ row: toText(id), bytes, saved: { keyFingerprint, protocol, fields, parts } });
  }

  async remove(id: string): Promise<void> {
    await this.changes.add({ row: toText(id), bytes: 0 });
  }

  async read(ids?: readonly string[]): Promise<MinionRecord[]> {
    const records: MinionRecord[] = [];
    const part = (bytes: Buffer | null): Dict | undefined => (bytes ? decode<Dict>(bytes) : undefined);
    for (let after: string | undefined = ''; after !== undefined; ) {
      const rows: Row[] = await this.postgres.query(
        `SELECT * FROM minions WHERE id > $1 AND ($2::text[] IS NULL OR id = ANY ($2)) ORDER BY id LIMIT ${PAGE}`,
        [after, ids?.map(toText)],
      );
      for (const { id, key_fingerprint: keyFingerprint, protocol, grains, pillar, mine } of rows) {
        const data = { grains: part(grains), pillar: part(pillar), mine: part(mine) };
        records.push({ id: fromText(id), keyFingerprint, protocol, ...data });
      }
      after = rows[PAGE - 1]?.id;
    }
    return records;
  }

  /** A statement for each set of fields. Each can safely be run again, should a later one fail. */
  private async commit(changes: readonly Change[]): Promise<undefined> {
    const removed = changes.flatMap(({ row, saved }) => (saved ? [] : [row]));
    if (removed.length > 0) {
      await this.postgres.query(
        `WITH cancelled AS (DELETE FROM deliveries WHERE minion = ANY ($1::text[])) DELETE FROM minions WHERE id = ANY ($1)`,
        [removed],
      );
    }
    const saves = changes.flatMap(({ row, saved }) => (saved ? [{ id: row, ...saved }] : []));
    for (const set of new Set(saves.map(({ fields }) => fields.join()))) {
      await this.upsert(saves.filter(({ fields }) => fields.join() === set));
    }
  }

  private async upsert(saves: readonly (Saved & { id: string })[]): Promise<void> {
    const assignments = MINION_FIELDS.map((name) =>
      saves[0]?.fields.includes(name)
        ? `${name} = excluded.${name}`
        : `${name} = CASE minions.key_fingerprint WHEN excluded.key_fingerprint THEN minions.${name} ELSE excluded.${name} END`,
    );
    const blobs = new Blobs();
    const columns = [
      saves.map(({ id }) => id),
      saves.map(({ keyFingerprint }) => keyFingerprint),
      saves.map(({ protocol }) => protocol),
      ...PARTS.flatMap((_, index) => blobs.add(saves.map(({ parts }) => parts[index]))),
    ];
    await this.postgres.query(
      `INSERT INTO minions
       SELECT id, fingerprint, protocol, ${PARTS.map((name) => `substring($1::bytea, ${name}_start, ${name}_size)`)}
       FROM unnest($2::text[], $3::text[], $4::int[], $5::int[], $6::int[], $7::int[], $8::int[], $9::int[], $10::int[])
         AS given (id, fingerprint, protocol, ${PARTS.map((name) => `${name}_start, ${name}_size`)})
       ORDER BY id
       ON CONFLICT (id) DO UPDATE SET key_fingerprint = excluded.key_fingerprint, ${assignments}`,
      [blobs.joined(), ...columns],
    );
  }
}
