import { type Dict, dict, dictAt, pack, unpack, type Value } from '@brine/values';
import type Libsql from 'libsql';
import type { JobRecord, MinionRecord, ReturnRecord, Store } from '../store.ts';
import type { Database } from './database.ts';
import { GroupCommit } from './group-commit.ts';

type Parameter = string | number | Buffer;

const encode = (value: Value): Buffer => pack(value, 'exact');
const decode = <T extends Value>(blob: ArrayBuffer): T => unpack(new Uint8Array(blob), { dialect: 'exact' }) as T;

export class SqliteStore implements Store {
  private readonly database: Database;
  private readonly commits: GroupCommit;
  private readonly statements = new Map<string, Libsql.Statement>();

  constructor(database: Database) {
    this.database = database;
    this.commits = new GroupCommit(database);
  }

  async addJob({ jid, load, minions }: JobRecord): Promise<boolean> {
    const row = [jid, Date.now(), encode(load), encode([...minions])];
    return (await this.write('INSERT INTO jobs VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING', row)) > 0;
  }

  async setJobMinions(jid: string, minions: readonly string[]): Promise<void> {
    await this.write('UPDATE jobs SET minions = ? WHERE jid = ?', [encode([...minions]), jid]);
  }

  async addReturn({ jid, minion, receivedAt, result }: ReturnRecord): Promise<boolean> {
    const row = [jid, minion, receivedAt, encode(result)];
    return (await this.write('INSERT INTO returns VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING', row)) > 0;
  }

  async job(jid: string): Promise<JobRecord | undefined> {
    type Row = { load: ArrayBuffer; minions: ArrayBuffer };
    const [row] = this.read<Row>('SELECT load, minions FROM jobs WHERE jid = ?', [jid]);
    return row && { jid, load: decode<Dict>(row.load), minions: decode<string[]>(row.minions) };
  }

  async jobs(): Promise<Omit<JobRecord, 'minions'>[]> {
    const rows = this.read<{ jid: string; load: ArrayBuffer }>('SELECT jid, load FROM jobs ORDER BY jid', []);
    return rows.map(({ jid, load }) => ({ jid, load: decode<Dict>(load) }));
  }

  async returns(jid: string): Promise<ReturnRecord[]> {
    type Row = { minion: string; received_at: number; result: ArrayBuffer };
    const rows = this.read<Row>('SELECT minion, received_at, result FROM returns WHERE jid = ? ORDER BY minion', [jid]);
    return rows.map((row) => ({
      jid,
      minion: row.minion,
      receivedAt: row.received_at,
      result: decode<Dict>(row.result),
    }));
  }

  pruneJobs(before: number, limit: number): Promise<number> {
    return this.write(
      `DELETE FROM jobs WHERE jid IN (
         SELECT jid FROM jobs WHERE created_at < ?
         AND NOT EXISTS (SELECT 1 FROM returns WHERE returns.jid = jobs.jid AND received_at >= ?) LIMIT ?)`,
      [before, before, limit],
    );
  }

  async saveMinion({ id, keyFingerprint, protocol, grains, pillar }: MinionRecord): Promise<void> {
    const row = [id, keyFingerprint, protocol, encode(dict({ grains, pillar }))];
    await this.write('INSERT OR REPLACE INTO minions VALUES (?, ?, ?, ?)', row);
  }

  async removeMinion(id: string): Promise<void> {
    await this.write('DELETE FROM minions WHERE id = ?', [id]);
  }

  async minions(): Promise<MinionRecord[]> {
    type Row = { id: string; key_fingerprint: string; protocol: number; data: ArrayBuffer };
    return this.read<Row>('SELECT * FROM minions ORDER BY id', []).map(({ id, protocol, ...row }) => {
      const data = decode<Dict>(row.data);
      const [grains, pillar] = [dictAt(data, 'grains'), dictAt(data, 'pillar')];
      return { id, keyFingerprint: row.key_fingerprint, protocol, grains, pillar };
    });
  }

  close(): void {
    this.commits.flush();
    this.database.close();
  }

  private statement(sql: string): Libsql.Statement {
    const statement = this.statements.get(sql) ?? this.database.prepare(sql);
    this.statements.set(sql, statement);
    return statement;
  }

  private read<Row>(sql: string, parameters: Parameter[]): Row[] {
    return this.statement(sql).all(parameters) as Row[];
  }

  /** Gives the number of rows changed. */
  private write(sql: string, parameters: Parameter[]): Promise<number> {
    return this.commits.write(() => this.statement(sql).run(parameters).changes);
  }
}
