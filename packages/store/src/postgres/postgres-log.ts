import type { Cursor, Log, LogEntry, NewEntry } from '../log.ts';
import { type Append, appendOf } from './appends.ts';
import type { Batches } from './batches.ts';
import { fromText } from './columns.ts';
import type { Sql } from './connection.ts';

type Heading = Omit<LogEntry, 'body'>;

/** Follows a `WITH` that names the entries to remove as `doomed`. */
const REMOVE = `
  removed AS (
    DELETE FROM log WHERE seq IN (SELECT seq FROM doomed) RETURNING seq, stream, tag, at, length(body) AS size
  ), shrunk AS (
    UPDATE log_head SET bytes = bytes - freed.sum FROM (SELECT sum(size) FROM removed) AS freed WHERE freed.sum > 0
  )`;

export class PostgresLog implements Log {
  private readonly sql: Sql;
  private readonly appends: Batches<Append>;
  private readonly fence: string;

  /** Cursors move only while the SQL condition `fence` holds. */
  constructor(sql: Sql, appends: Batches<Append>, fence = 'true') {
    this.sql = sql;
    this.appends = appends;
    this.fence = fence;
  }

  async append(entries: readonly NewEntry[]): Promise<void> {
    await this.appends.add(appendOf(entries));
  }

  async read(stream: string, after: number, limits: { maxEntries: number; maxBytes: number }): Promise<LogEntry[]> {
    const rows = await this.sql.query<LogEntry>(
      `SELECT seq, stream, tag, at, body FROM (
         SELECT *, sum(length(body)) OVER (ORDER BY seq) - length(body) AS start
         FROM (SELECT * FROM log WHERE stream = $1 AND seq > $2 ORDER BY seq LIMIT $3) AS next) AS placed
       WHERE start < $4::float8 ORDER BY seq`,
      [stream, after, limits.maxEntries, limits.maxBytes],
    );
    return rows.map(withTag);
  }

  async backlog(stream: string, after: number): Promise<{ count: number; at: number } | undefined> {
    const [row] = await this.sql.query<{ count: number; at: number }>(
      `SELECT (SELECT max(seq) FROM log WHERE stream = $1) - seq + 1 AS count, at
       FROM log WHERE stream = $1 AND seq > $2 ORDER BY seq LIMIT 1`,
      [stream, after],
    );
    return row;
  }

  follow(stream: string, follower: string): Promise<number> {
    return this.number(
      `INSERT INTO log_cursors SELECT $1, $2, seq FROM log_head
       ON CONFLICT (stream, follower) DO UPDATE SET seq = log_cursors.seq RETURNING seq AS n`,
      [stream, follower],
    );
  }

  async advance({ stream, follower, seq }: Cursor): Promise<void> {
    await this.sql.query(
      `UPDATE log_cursors SET seq = greatest(seq, $3) WHERE stream = $1 AND follower = $2 AND ${this.fence}`,
      [stream, follower, seq],
    );
  }

  unfollow(stream: string, follower: string): Promise<number> {
    return this.number(
      `WITH gone AS (DELETE FROM log_cursors WHERE stream = $1 AND follower = $2 AND ${this.fence} RETURNING seq)
       SELECT count(*) AS n FROM log, gone WHERE stream = $1 AND log.seq > gone.seq`,
      [stream, follower],
    );
  }

  async forgetEmptyStreams(): Promise<void> {
    await this.sql.query(
      `DELETE FROM log_cursors WHERE NOT EXISTS (SELECT FROM log WHERE stream = log_cursors.stream) AND ${this.fence}`,
    );
  }

  cursors(): Promise<Cursor[]> {
    return this.sql.query('SELECT stream, follower, seq FROM log_cursors ORDER BY stream, follower');
  }

  trim(limit: number): Promise<number> {
    // A stream that has lost its last follower is left to `evict`.
    return this.number(
      `WITH doomed AS (
         SELECT seq FROM (SELECT stream, min(seq) AS done FROM log_cursors GROUP BY stream) AS slowest,
           LATERAL (SELECT seq FROM log WHERE stream = slowest.stream AND seq <= done ORDER BY seq LIMIT $1) AS passed
         LIMIT $1
       ), ${REMOVE} SELECT count(*) AS n FROM removed`,
      [limit],
    );
  }

  async evict({ before, maxBytes }: { before: number; maxBytes: number }, limit: number): Promise<Heading[]> {
    const rows = await this.sql.query<Heading>(
      `WITH oldest AS (
         SELECT seq, at, sum(size) OVER (ORDER BY seq) - size AS freed
         FROM (SELECT seq, at, length(body) AS size FROM log ORDER BY seq LIMIT $3) AS first
       ), judged AS (
         SELECT seq, bool_and(at < $1::float8 OR (SELECT bytes FROM log_head) - freed > $2::float8) OVER (ORDER BY seq) AS due
         FROM oldest
       ), doomed AS (SELECT seq FROM judged WHERE due), ${REMOVE}
       SELECT seq, stream, tag, at FROM removed ORDER BY seq`,
      [before, maxBytes, limit],
    );
    return rows.map(withTag);
  }

  bytes(): Promise<number> {
    return this.number('SELECT bytes AS n FROM log_head', []);
  }

  private async number(text: string, values: unknown[]): Promise<number> {
    const [row] = await this.sql.query<{ n: number }>(text, values);
    return row?.n ?? 0;
  }
}

function withTag<Row extends Heading>(row: Row): Row {
  return { ...row, tag: fromText(row.tag) };
}
