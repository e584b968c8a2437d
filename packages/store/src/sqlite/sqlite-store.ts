import { type Dict, dict, dictAt, pack, unpack, type Value } from '@brine/values';
import type { NewEntry } from '../log.ts';
import { isFailedReturn } from '../outcome.ts';
import type { JobRecord, MinionField, MinionRecord, ReturnOutcome, ReturnRecord, Store, StoreFault } from '../store.ts';
import type { Database } from './database.ts';
import { SqliteDeliveries } from './sqlite-deliveries.ts';
import { SqliteDocuments } from './sqlite-documents.ts';
import { SqliteLog } from './sqlite-log.ts';
import { Statements } from './statements.ts';

const encode = (value: Value): Buffer => pack(value, 'exact');
const decode = <T extends Value>(blob: ArrayBuffer): T => unpack(new Uint8Array(blob), { dialect: 'exact' }) as T;

const PRUNE_BYTES = 4 * 1024 * 1024;

export class SqliteStore implements Store {
  readonly log: SqliteLog;
  readonly documents: SqliteDocuments;
  readonly deliveries: SqliteDeliveries;
  private readonly sql: Statements;

  constructor(database: Database, path: string) {
    this.sql = new Statements(database, path);
    this.log = new SqliteLog(this.sql);
    this.documents = new SqliteDocuments(this.sql);
    this.deliveries = new SqliteDeliveries(this.sql);
  }

  addJob({ jid, load, minions }: JobRecord, deadline?: number): Promise<boolean> {
    const row = [jid, Date.now(), encode(load), encode([...minions])];
    return this.sql.atomically(() => {
      const isNew = this.sql.change('INSERT INTO jobs VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING', row) > 0;
      if (isNew && deadline !== undefined) this.deliveries.insert(jid, minions, deadline);
      return isNew;
    });
  }

  async addJobMinions(jid: string, minions: readonly string[]): Promise<void> {
    await this.sql.atomically(() => {
      const [row] = this.sql.read<{ minions: ArrayBuffer }>('SELECT minions FROM jobs WHERE jid = ?', [jid]);
      const joined = new Set([...(row ? decode<string[]>(row.minions) : []), ...minions]);
      this.sql.change('UPDATE jobs SET minions = ? WHERE jid = ?', [encode([...joined]), jid]);
    });
  }

  addReturn({ jid, minion, receivedAt, result }: ReturnRecord, entries: readonly NewEntry[] = []): Promise<boolean> {
    const row = [jid, minion, receivedAt, encode(result), Number(isFailedReturn(result))];
    return this.sql.atomically(() => {
      const isNew = this.sql.change('INSERT INTO returns VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING', row) > 0;
      if (isNew) this.log.insert(entries);
      return isNew;
    });
  }

  async job(jid: string): Promise<JobRecord | undefined> {
    type Row = { load: ArrayBuffer; minions: ArrayBuffer };
    const [row] = this.sql.read<Row>('SELECT load, minions FROM jobs WHERE jid = ?', [jid]);
    return row && { jid, load: decode<Dict>(row.load), minions: decode<string[]>(row.minions) };
  }

  async jobs(): Promise<Omit<JobRecord, 'minions'>[]> {
    return this.readJobs('ORDER BY jid', []);
  }

  async jobsBefore(before: string | undefined, limit: number): Promise<Omit<JobRecord, 'minions'>[]> {
    // Every digit comes before a letter.
    return this.readJobs('WHERE jid < ? ORDER BY jid DESC LIMIT ?', [before ?? 'z', limit]);
  }

  async returns(jid: string, minions?: readonly string[]): Promise<ReturnRecord[]> {
    type Row = { minion: string; received_at: number; result: ArrayBuffer };
    const select = 'SELECT minion, received_at, result FROM returns WHERE jid = ?';
    const rows = minions
      ? minions.flatMap((minion) => this.sql.read<Row>(`${select} AND minion = ?`, [jid, minion]))
      : this.sql.read<Row>(`${select} ORDER BY minion`, [jid]);
    return rows.map((row) => ({
      jid,
      minion: row.minion,
      receivedAt: row.received_at,
      result: decode<Dict>(row.result),
    }));
  }

  async returnOutcomes(jid: string): Promise<ReturnOutcome[]> {
    type Row = { minion: string; failed: number };
    const rows = this.sql.read<Row>('SELECT minion, failed FROM returns WHERE jid = ?', [jid]);
    return rows.map(({ minion, failed }) => ({ minion, failed: failed === 1 }));
  }

  async returnCounts(jid: string): Promise<{ returned: number; failed: number }> {
    const sql = 'SELECT count(*) AS returned, coalesce(sum(failed), 0) AS failed FROM returns WHERE jid = ?';
    const [{ returned = 0, failed = 0 } = {}] = this.sql.read<{ returned: number; failed: number }>(sql, [jid]);
    return { returned, failed };
  }

  /** A job can have 10,000 returns, so those go first, a few at a time. */
  pruneJobs(before: number, limit: number): Promise<number> {
    const expired = `SELECT jid FROM jobs WHERE created_at < ?
      AND NOT EXISTS (SELECT 1 FROM returns WHERE returns.jid = jobs.jid AND received_at >= ?)
      AND NOT EXISTS (SELECT 1 FROM deliveries WHERE deliveries.jid = jobs.jid AND deadline >= ?) LIMIT 1`;
    const sizes = 'SELECT rowid, length(result) AS bytes FROM returns WHERE jid = ? LIMIT ?';
    return this.sql.atomically(() => {
      let [count, bytes] = [0, 0];
      while (count < limit && bytes < PRUNE_BYTES) {
        const [job] = this.sql.read<{ jid: string }>(expired, [before, before, before]);
        if (!job) break;
        const rows = this.sql.read<{ rowid: number; bytes: number }>(sizes, [job.jid, limit - count]);
        if (rows.length === 0) count += this.sql.change('DELETE FROM jobs WHERE jid = ?', [job.jid]);
        for (const row of rows) {
          if (bytes >= PRUNE_BYTES) break;
          count += this.sql.change('DELETE FROM returns WHERE rowid = ?', [row.rowid]);
          bytes += row.bytes;
        }
      }
      return count;
    });
  }

  async saveMinion(record: MinionRecord, fields?: readonly MinionField[]): Promise<void> {
    const save = ({ id, keyFingerprint, protocol, grains, pillar, mine }: MinionRecord): void => {
      const row = [id, keyFingerprint, protocol, encode(dict({ grains, pillar, mine }))];
      this.sql.change('INSERT OR REPLACE INTO minions VALUES (?, ?, ?, ?)', row);
    };
    await this.sql.atomically(() => {
      const [old] = fields ? this.readMinions('WHERE id = ?', [record.id]) : [];
      const changes = Object.fromEntries((fields ?? []).map((name) => [name, record[name]]));
      save(old?.keyFingerprint === record.keyFingerprint ? { ...old, ...changes } : record);
    });
  }

  async removeMinion(id: string): Promise<void> {
    await this.sql.atomically(() => {
      this.sql.change('DELETE FROM minions WHERE id = ?', [id]);
      this.sql.change('DELETE FROM deliveries WHERE minion = ?', [id]);
    });
  }

  async minions(ids?: readonly string[]): Promise<MinionRecord[]> {
    if (!ids) return this.readMinions('', []);
    return this.readMinions('WHERE id IN (SELECT value FROM json_each(?))', [JSON.stringify(ids)]);
  }

  addToken(hash: string, expiresAt: number, data: Dict): Promise<void> {
    return this.sql.atomically(() => {
      this.sql.change('DELETE FROM tokens WHERE expires_at <= ?', [Date.now()]);
      this.sql.change('INSERT INTO tokens VALUES (?, ?, ?)', [hash, expiresAt, encode(data)]);
    });
  }

  async token(hash: string): Promise<Dict | undefined> {
    const sql = 'SELECT data FROM tokens WHERE hash = ? AND expires_at > ?';
    const [row] = this.sql.read<{ data: ArrayBuffer }>(sql, [hash, Date.now()]);
    return row && decode<Dict>(row.data);
  }

  async removeToken(hash: string): Promise<void> {
    await this.sql.write('DELETE FROM tokens WHERE hash = ?', [hash]);
  }

  onFault(listener: (fault: StoreFault) => void): void {
    this.sql.onFault = listener;
  }

  close(): void {
    this.sql.close();
  }

  private readMinions(clause: string, parameters: string[]): MinionRecord[] {
    type Row = { id: string; key_fingerprint: string; protocol: number; data: ArrayBuffer };
    return this.sql
      .read<Row>(`SELECT * FROM minions ${clause} ORDER BY id`, parameters)
      .map(({ id, protocol, ...row }) => {
        const data = decode<Dict>(row.data);
        const [grains, pillar] = [dictAt(data, 'grains'), dictAt(data, 'pillar')];
        return { id, keyFingerprint: row.key_fingerprint, protocol, grains, pillar, mine: dictAt(data, 'mine') };
      });
  }

  private readJobs(clauses: string, parameters: (string | number)[]): Omit<JobRecord, 'minions'>[] {
    const rows = this.sql.read<{ jid: string; load: ArrayBuffer }>(`SELECT jid, load FROM jobs ${clauses}`, parameters);
    return rows.map(({ jid, load }) => ({ jid, load: decode<Dict>(load) }));
  }
}
