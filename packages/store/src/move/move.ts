import { isDeepStrictEqual } from 'node:util';
import { UserError } from '@brine/host';
import { type Dict, dictAt } from '@brine/values';
import { KeyTable } from '../cluster/key-table.ts';
import type { KeyStore } from '../key-store.ts';
import { decode, encode, toText } from '../postgres/columns.ts';
import type { Sql } from '../postgres/connection.ts';
import type { Postgres } from '../postgres/postgres.ts';
import { type Cell, MoveSource } from './source.ts';

const MOVES = 'store/moves';
const PATIENCE_MS = 600_000;
const STATES = ['expired', 'waiting', 'taken'];

export interface MoveRequest {
  /** Of the single master's store, which may be missing. */
  readonly path: string;
  readonly masterId: string;
  /** Undefined if they are the cluster's already. */
  readonly keys: KeyStore | undefined;
  /** Where a document belongs in a cluster. */
  place(kind: string, key: string): [kind: string, key: string];
}

export interface MoveReport {
  /** When this very store was moved, if that was earlier. Nothing of it is moved again. */
  readonly movedAt: number | undefined;
  readonly added: Record<string, number>;
  /** Records whose key the cluster had already. Its own stay. */
  readonly kept: Record<string, number>;
}

/** Copies a single master's store and keys into a cluster's tables, in one transaction. */
export function moveToCluster(postgres: Postgres, request: MoveRequest): Promise<MoveReport> {
  return MoveSource.using(request.path, (source) =>
    postgres.transaction((sql) => new Move(sql, source, request).run(), PATIENCE_MS),
  );
}

class Move {
  private readonly sql: Sql;
  private readonly source: MoveSource;
  private readonly request: MoveRequest;
  private readonly added: Record<string, number> = {};
  private readonly kept: Record<string, number> = {};

  constructor(sql: Sql, source: MoveSource, request: MoveRequest) {
    this.sql = sql;
    this.source = source;
    this.request = request;
  }

  /** What a running cluster would wait for is locked last. */
  async run(): Promise<MoveReport> {
    const { sql, added, kept } = this;
    await sql.query(`SET LOCAL idle_in_transaction_session_timeout = ${PATIENCE_MS}`);
    const movedAt = await this.claim();
    if (movedAt === undefined) {
      await this.copyJobs();
      await this.copyRecords();
      await this.copyLog();
    }
    await this.copyKeys();
    return { movedAt, added, kept };
  }

  /** A second copy would bring back tokens that have been withdrawn since, and jobs that have run. */
  private async claim(): Promise<number | undefined> {
    const [contents = []] = this.source.rows('SELECT max(jid), count(*), (SELECT count(*) FROM returns) FROM jobs');
    const values = [MOVES, [this.request.masterId, ...contents].join(' ')];
    const insert = `INSERT INTO documents VALUES ($1, $2, '${Date.now()}') ON CONFLICT DO NOTHING RETURNING 1`;
    if ((await this.sql.query(insert, values)).length > 0) return undefined;
    const [earlier] = await this.sql.query<{ json: string }>(
      'SELECT json FROM documents WHERE kind = $1 AND key = $2',
      values,
    );
    return Number(earlier?.json);
  }

  private async copyJobs(): Promise<void> {
    const { source } = this;
    const fresh = new Set<Cell | undefined>();
    for (const page of source.pages('jobs', 'jid, created_at, load, minions', 'minions')) {
      const stored = await this.insert('jobs', 'jid text, created_at int8, load bytea, minions bytea', 1, page);
      for (const [jid] of stored) fresh.add(jid);
    }
    for (const page of source.pages('returns', 'jid, minion, CAST(received_at AS INTEGER), result, failed', 'result')) {
      const rows = page.map((row) => row.with(4, row[4] === 1));
      await this.insert('returns', 'jid text, minion text, received_at int8, result bytea, failed bool', 2, rows);
    }
    for (const page of source.pages('deliveries', 'jid, minion, CAST(deadline AS INTEGER), taken')) {
      // Of a job that the cluster knows, it knows better what is still owed.
      const owed = page.filter(([jid]) => fresh.has(jid));
      const rows = owed.map((row) => row.with(3, STATES[Number(row[3]) + 1] ?? null));
      await this.insert('deliveries', 'jid text, minion text, deadline int8, state text', 2, rows);
      this.count(this.kept, 'deliveries', page.length - owed.length);
    }
    for (const table of ['jobs', 'returns', 'deliveries']) this.requireAll(table);
  }

  private async copyRecords(): Promise<void> {
    const { source } = this;
    for (const page of source.pages('minions', 'id, key_fingerprint, protocol, data', 'data')) {
      const rows = page.map((row) => {
        const data = decode<Dict>(row[3] as Buffer);
        const parts = ['grains', 'pillar', 'mine'].map((name) => dictAt(data, name));
        return [...row.slice(0, 3), ...parts.map((part) => (part ? encode(part) : null))];
      });
      await this.insert(
        'minions',
        'id text, key_fingerprint text, protocol int4, grains bytea, pillar bytea, mine bytea',
        1,
        rows,
      );
    }
    for (const page of source.pages(
      'tokens',
      `hash, CAST(min(expires_at, ${Number.MAX_SAFE_INTEGER}) AS INTEGER), data`,
    )) {
      await this.insert('tokens', 'hash text, expires_at int8, data bytea', 1, page);
    }
    for (const page of source.pages('documents', 'kind, key, json', 'json')) {
      const rows = (page as [string, string, string][]).map(([kind, key, json]) => [
        ...this.request.place(kind, key),
        json,
      ]);
      await this.insert('documents', 'kind text, key text, json text', 2, rows);
    }
    for (const table of ['minions', 'tokens', 'documents']) this.requireAll(table);
  }

  /** What a returner has still to get. Entries keep their distances, after the last of the cluster's. */
  private async copyLog(): Promise<void> {
    const { sql, source } = this;
    const done = source.number('SELECT coalesce(min(seq), (SELECT max(seq) FROM log)) FROM log_cursors');
    const last = source.number('SELECT max(seq) FROM log');
    if (last <= done) return;
    const [{ seq: base = 0 } = {}] = await sql.query<{ seq: number }>('SELECT seq FROM log_head FOR UPDATE');
    if ((await sql.query('SELECT FROM log_cursors')).length > 0) {
      throw new UserError(
        "This master's returners have events to catch up on, and the cluster's have begun. " +
          'Run it as a single master until they have them, or once without those returners',
      );
    }
    const shift = base - done;
    for (const page of source.pages('log', `seq + ${shift}, stream, tag, at, body`, 'body', done)) {
      await this.insert('log', 'seq int8, stream text, tag text, at int8, body bytea', 1, page);
    }
    this.requireAll('log', `WHERE seq > ${done}`);
    const cursors = source.rows(`SELECT stream, follower, min(seq, ${last}) + ${shift} FROM log_cursors`);
    await this.insert('log_cursors', 'stream text, follower text, seq int8', 2, cursors);
    await sql.query('UPDATE log_head SET seq = $1, bytes = (SELECT sum(length(body)) FROM log)', [last + shift]);
  }

  private async copyKeys(): Promise<void> {
    if (!this.request.keys) return;
    const { added, conflicts } = await new KeyTable(this.sql).import(this.request.keys);
    this.count(this.added, 'keys', added);
    if (conflicts.length === 0) return;
    throw new UserError(
      `The cluster has other keys, or the same in another state, for ${conflicts.length} of this master's minions: ` +
        `${conflicts.slice(0, 10).join(', ')}. Delete them on one side. Nothing was moved`,
    );
  }

  /** `columns` are `NAME TYPE`, the first `keyCount` of them the key. Gives the new rows, which it has read back and compared. */
  private async insert(table: string, columns: string, keyCount: number, given: Cell[][]): Promise<Cell[][]> {
    const pairs = columns.split(', ').map((column) => column.split(' '));
    const names = pairs.map(([name]) => name).join(', ');
    const rows = given.map((row) =>
      row.map((cell, at) => (typeof cell === 'string' && pairs[at]?.[0] !== 'json' ? toText(cell) : cell)),
    );
    const stored = await this.sql.query<Record<string, Cell>>(
      `INSERT INTO ${table} (${names}) SELECT * FROM unnest(${pairs.map(([, type], at) => `$${at + 1}::${type}[]`)})
       ON CONFLICT DO NOTHING RETURNING ${names}`,
      pairs.map((_, at) => rows.map((row) => row[at])),
    );
    const keyOf = (row: Cell[]): string => JSON.stringify(row.slice(0, keyCount));
    const [sent, fresh] = [new Map(rows.map((row) => [keyOf(row), row])), stored.map(Object.values)];
    const changed = fresh.find((row) => !isDeepStrictEqual(row, sent.get(keyOf(row))));
    if (changed) throw new UserError(`${keyOf(changed)} in ${table} did not arrive as it was sent. Nothing was moved`);
    this.count(this.added, table, fresh.length);
    this.count(this.kept, table, rows.length - fresh.length);
    return fresh;
  }

  private requireAll(table: string, clause = ''): void {
    const expected = this.source.number(`SELECT count(*) FROM ${table} ${clause}`);
    const found = (this.added[table] ?? 0) + (this.kept[table] ?? 0);
    if (found !== expected) throw new UserError(`Only ${found} of ${expected} ${table} were read. Nothing was moved`);
  }

  private count(tally: Record<string, number>, name: string, more: number): void {
    if (more > 0) tally[name] = (tally[name] ?? 0) + more;
  }
}
