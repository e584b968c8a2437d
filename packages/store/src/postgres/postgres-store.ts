import type { Dict } from '@brine/values';
import type { Documents } from '../documents.ts';
import type { Log, NewEntry } from '../log.ts';
import type { JobRecord, MinionField, MinionRecord, ReturnOutcome, ReturnRecord, Store, StoreFault } from '../store.ts';
import { type Append, appendOf, commitAppends } from './appends.ts';
import { Batches, type Write } from './batches.ts';
import { Blobs, decode, encode, fromText, toText } from './columns.ts';
import type { Postgres } from './postgres.ts';
import { PostgresDeliveries } from './postgres-deliveries.ts';
import { PostgresDocuments } from './postgres-documents.ts';
import { PostgresLog } from './postgres-log.ts';
import { PostgresMinions } from './postgres-minions.ts';
import { STORE_MIGRATIONS } from './schema.ts';
import { UnconfirmedReturns } from './unconfirmed-returns.ts';

interface NewJob extends Write {
  /** The jid. */
  readonly row: string;
  readonly load: Buffer;
  readonly minions: Buffer;
  readonly owed: readonly string[];
  readonly deadline: number | undefined;
}

/** A cluster's store. Jobs, returns with the log, minions and documents each have a line of group commits. */
export class PostgresStore implements Store {
  readonly postgres: Postgres;
  readonly log: PostgresLog;
  readonly documents: PostgresDocuments;
  readonly deliveries: PostgresDeliveries;
  private readonly records: PostgresMinions;
  private readonly newJobs: Batches<NewJob>;
  private readonly appends: Batches<Append>;
  private readonly unconfirmed = new UnconfirmedReturns(this);
  private faultListener = (_: StoreFault): void => {};

  private constructor(postgres: Postgres) {
    this.postgres = postgres;
    this.newJobs = new Batches(postgres, (jobs) => this.commitJobs(jobs));
    this.appends = new Batches<Append>(postgres, async (appends) => {
      // A return may be added without waiting for its job.
      await this.newJobs.settled();
      return commitAppends(postgres, appends);
    });
    this.log = new PostgresLog(postgres, this.appends);
    this.documents = new PostgresDocuments(postgres);
    this.deliveries = new PostgresDeliveries(postgres);
    this.records = new PostgresMinions(postgres);
    postgres.events.on('fault', (fault) => this.faultListener(fault));
  }

  /** Creates or updates the tables. The store owns `postgres` from now on, even if this rejects. */
  static async open(postgres: Postgres): Promise<PostgresStore> {
    await postgres.migrate('store', STORE_MIGRATIONS).catch((error) => {
      postgres.close();
      throw error;
    });
    return new PostgresStore(postgres);
  }

  /** The log and the documents for the holder of a lease. Once that has moved, their writes fail and change nothing. */
  fenced(token: number): { log: Log; documents: Documents } {
    const fence = `(SELECT holds(${token}))`;
    return {
      log: new PostgresLog(this.postgres, this.appends, fence),
      documents: new PostgresDocuments(this.postgres, fence),
    };
  }

  addJob(job: JobRecord, deadline?: number): Promise<boolean> {
    const [load, minions] = [encode(job.load), encode([...job.minions])];
    const owed = deadline === undefined ? [] : job.minions.map(toText);
    return this.newJobs.add({
      row: toText(job.jid),
      load,
      minions,
      owed,
      deadline,
      bytes: load.length + minions.length,
    });
  }

  async addJobMinions(jid: string, minions: readonly string[]): Promise<void> {
    await this.postgres.transaction(async (sql) => {
      const [row] = await sql.query<{ minions: Buffer }>('SELECT minions FROM jobs WHERE jid = $1 FOR NO KEY UPDATE', [
        toText(jid),
      ]);
      const joined = new Set([...(row ? decode<string[]>(row.minions) : []), ...minions]);
      await sql.query('UPDATE jobs SET minions = $2 WHERE jid = $1', [toText(jid), encode([...joined])]);
    });
  }

  addReturn(record: ReturnRecord, entries: readonly NewEntry[] = []): Promise<boolean> {
    return this.unconfirmed.add(record, (dated) => this.appends.add(appendOf(entries, dated)));
  }

  async job(jid: string): Promise<JobRecord | undefined> {
    type Row = { load: Buffer; minions: Buffer };
    const [row] = await this.postgres.query<Row>('SELECT load, minions FROM jobs WHERE jid = $1', [toText(jid)]);
    return row && { jid, load: decode<Dict>(row.load), minions: decode<string[]>(row.minions) };
  }

  jobs(): Promise<Omit<JobRecord, 'minions'>[]> {
    return this.readJobs('ORDER BY jid', []);
  }

  jobsBefore(before: string | undefined, limit: number): Promise<Omit<JobRecord, 'minions'>[]> {
    // Every digit comes before a letter.
    return this.readJobs('WHERE jid < $1 ORDER BY jid DESC LIMIT $2', [toText(before ?? 'z'), limit]);
  }

  async returns(jid: string, minions?: readonly string[]): Promise<ReturnRecord[]> {
    const rows = await this.postgres.query<{ minion: string; received_at: number; result: Buffer }>(
      `SELECT minion, received_at, result FROM returns
       WHERE jid = $1 AND ($2::text[] IS NULL OR minion = ANY ($2)) ORDER BY array_position($2, minion), minion`,
      [toText(jid), minions?.map(toText)],
    );
    return rows.map((row) => ({
      jid,
      minion: fromText(row.minion),
      receivedAt: row.received_at,
      result: decode<Dict>(row.result),
    }));
  }

  async returnOutcomes(jid: string): Promise<ReturnOutcome[]> {
    const text = 'SELECT minion, failed FROM returns WHERE jid = $1';
    const rows = await this.postgres.query<ReturnOutcome>(text, [toText(jid)]);
    return rows.map(({ minion, failed }) => ({ minion: fromText(minion), failed }));
  }

  async returnCounts(jid: string): Promise<{ returned: number; failed: number }> {
    const [counts = { returned: 0, failed: 0 }] = await this.postgres.query<{ returned: number; failed: number }>(
      'SELECT count(*) AS returned, count(*) FILTER (WHERE failed) AS failed FROM returns WHERE jid = $1',
      [toText(jid)],
    );
    return counts;
  }

  /** A job can have 100,000 returns, so those go first, a few at a time. */
  async pruneJobs(before: number, limit: number): Promise<number> {
    const [row] = await this.postgres.query<{ count: number }>(
      `WITH expired AS (
         SELECT jid FROM jobs WHERE created_at < $1
           AND NOT EXISTS (SELECT FROM returns WHERE returns.jid = jobs.jid AND received_at >= $1 OFFSET 0)
           AND NOT EXISTS (SELECT FROM deliveries WHERE deliveries.jid = jobs.jid AND deadline >= $1 OFFSET 0)
         ORDER BY created_at
       ), doomed AS (
         SELECT jid, minion FROM expired
         LEFT JOIN LATERAL (SELECT minion FROM returns WHERE jid = expired.jid LIMIT $2) AS answered ON true LIMIT $2
       ), results AS (
         DELETE FROM returns WHERE (jid, minion) IN (SELECT jid, minion FROM doomed) RETURNING 1
       ), emptied AS (
         DELETE FROM jobs WHERE jid IN (SELECT jid FROM doomed WHERE minion IS NULL) RETURNING 1
       )
       SELECT (SELECT count(*) FROM results) + (SELECT count(*) FROM emptied) AS count`,
      [Math.floor(before), limit],
    );
    return row?.count ?? 0;
  }

  saveMinion(record: MinionRecord, fields?: readonly MinionField[]): Promise<void> {
    return this.records.save(record, fields);
  }

  removeMinion(id: string): Promise<void> {
    return this.records.remove(id);
  }

  minions(ids?: readonly string[]): Promise<MinionRecord[]> {
    return this.records.read(ids);
  }

  async addToken(hash: string, expiresAt: number, data: Dict): Promise<void> {
    await this.postgres.query(
      'WITH lapsed AS (DELETE FROM tokens WHERE expires_at <= $4) INSERT INTO tokens VALUES ($1, $2, $3)',
      [hash, Math.min(Math.ceil(expiresAt), Number.MAX_SAFE_INTEGER), encode(data), Date.now()],
    );
  }

  async token(hash: string): Promise<Dict | undefined> {
    const text = 'SELECT data FROM tokens WHERE hash = $1 AND expires_at > $2';
    const [row] = await this.postgres.query<{ data: Buffer }>(text, [hash, Date.now()]);
    return row && decode<Dict>(row.data);
  }

  async removeToken(hash: string): Promise<void> {
    await this.postgres.query('DELETE FROM tokens WHERE hash = $1', [hash]);
  }

  onFault(listener: (fault: StoreFault) => void): void {
    this.faultListener = listener;
  }

  async close(): Promise<void> {
    const lines = [this.newJobs, this.appends, this.records.changes, this.documents.changes];
    await Promise.all(lines.map((line) => line.settled()));
    this.postgres.close();
  }

  private async commitJobs(jobs: readonly NewJob[]): Promise<boolean[]> {
    const owed = jobs.flatMap(({ row, owed, deadline }) => owed.map((minion) => ({ row, minion, deadline })));
    const blobs = new Blobs();
    const columns = [
      jobs.map(({ row }) => row),
      ...blobs.add(jobs.map(({ load }) => load)),
      ...blobs.add(jobs.map(({ minions }) => minions)),
      owed.map(({ row }) => row),
      owed.map(({ minion }) => minion),
      owed.map(({ deadline }) => deadline),
    ];
    const rows = await this.postgres.query<{ jid: string }>(
      `WITH stored AS (
         INSERT INTO jobs
         SELECT jid, $2, substring($1::bytea, load_start, load_size), substring($1::bytea, minions_start, minions_size)
         FROM unnest($3::text[], $4::int[], $5::int[], $6::int[], $7::int[])
           AS given (jid, load_start, load_size, minions_start, minions_size)
         ORDER BY jid ON CONFLICT DO NOTHING RETURNING jid
       ), waiting AS (
         INSERT INTO deliveries SELECT *, 'waiting' FROM unnest($8::text[], $9::text[], $10::bigint[]) AS owed (jid)
         WHERE jid IN (SELECT jid FROM stored)
       )
       SELECT jid FROM stored`,
      [blobs.joined(), Date.now(), ...columns],
    );
    const stored = new Set(rows.map(({ jid }) => jid));
    return jobs.map(({ row }) => stored.has(row));
  }

  private async readJobs(clauses: string, values: unknown[]): Promise<Omit<JobRecord, 'minions'>[]> {
    type Row = { jid: string; load: Buffer };
    const rows = await this.postgres.query<Row>(`SELECT jid, load FROM jobs ${clauses}`, values);
    return rows.map(({ jid, load }) => ({ jid: fromText(jid), load: decode<Dict>(load) }));
  }
}
