import type { Cursor, Log, LogEntry, NewEntry } from '../log.ts';
import type { Statements } from './statements.ts';

type Heading = Omit<LogEntry, 'body'> & { size: number };

export class SqliteLog implements Log {
  private readonly sql: Statements;

  constructor(sql: Statements) {
    this.sql = sql;
  }

  append(entries: readonly NewEntry[]): Promise<void> {
    return this.sql.atomically(() => this.insert(entries));
  }

  /** `append`, as part of a larger write. */
  insert(entries: readonly NewEntry[]): void {
    for (const { stream, tag, at, body } of entries) {
      this.sql.change('INSERT INTO log (stream, tag, at, body) VALUES (?, ?, ?, ?)', [stream, tag, at, body]);
    }
  }

  async read(stream: string, after: number, limits: { maxEntries: number; maxBytes: number }): Promise<LogEntry[]> {
    const rows = this.sql.read<Omit<LogEntry, 'body'> & { body: ArrayBuffer }>(
      `SELECT * FROM log WHERE seq IN (
         SELECT seq FROM (
           SELECT seq, sum(size) OVER (ORDER BY seq) - size AS start
           FROM (SELECT seq, length(body) AS size FROM log WHERE stream = ? AND seq > ? ORDER BY seq LIMIT ?))
         WHERE start < ?)
       ORDER BY seq`,
      [stream, after, limits.maxEntries, limits.maxBytes],
    );
    return rows.map((row) => ({ ...row, body: Buffer.from(row.body) }));
  }

  async backlog(stream: string, after: number): Promise<{ count: number; at: number } | undefined> {
    // Two look-ups in the index: to count would read it all, just when it is longest.
    return this.sql.read<{ count: number; at: number }>(
      `SELECT (SELECT max(seq) FROM log WHERE stream = ?) - seq + 1 AS count, at
       FROM log WHERE stream = ? AND seq > ? ORDER BY seq LIMIT 1`,
      [stream, stream, after],
    )[0];
  }

  follow(stream: string, follower: string): Promise<number> {
    return this.sql.atomically(() => {
      const key = [stream, follower];
      this.sql.change('INSERT OR IGNORE INTO log_cursors SELECT ?, ?, coalesce(max(seq), 0) FROM log', key);
      return this.number('SELECT seq AS n FROM log_cursors WHERE stream = ? AND follower = ?', key);
    });
  }

  async advance({ stream, follower, seq }: Cursor): Promise<void> {
    const sql = 'UPDATE log_cursors SET seq = max(seq, ?) WHERE stream = ? AND follower = ?';
    await this.sql.write(sql, [seq, stream, follower]);
  }

  unfollow(stream: string, follower: string): Promise<number> {
    return this.sql.atomically(() => {
      const key = [stream, follower];
      const unread = this.number(
        `SELECT count(*) AS n FROM log_cursors JOIN log USING (stream)
         WHERE stream = ? AND follower = ? AND log.seq > log_cursors.seq`,
        key,
      );
      this.sql.change('DELETE FROM log_cursors WHERE stream = ? AND follower = ?', key);
      return unread;
    });
  }

  async forgetEmptyStreams(): Promise<void> {
    await this.sql.write(
      'DELETE FROM log_cursors WHERE NOT EXISTS (SELECT 1 FROM log WHERE stream = log_cursors.stream)',
      [],
    );
  }

  async cursors(): Promise<Cursor[]> {
    return this.sql.read<Cursor>('SELECT * FROM log_cursors ORDER BY stream, follower', []);
  }

  trim(limit: number): Promise<number> {
    // A stream that has lost its last follower is left to `evict`.
    return this.sql.write(
      `DELETE FROM log WHERE seq IN (
         SELECT seq FROM (SELECT stream, min(seq) AS done FROM log_cursors GROUP BY stream) AS slowest
         CROSS JOIN log ON log.stream = slowest.stream AND seq <= done LIMIT ?)`,
      [limit],
    );
  }

  evict({ before, maxBytes }: { before: number; maxBytes: number }, limit: number): Promise<Heading[]> {
    const oldest = (count: number): Heading[] =>
      this.sql.read('SELECT seq, stream, tag, at, length(body) AS size FROM log ORDER BY seq LIMIT ?', [count]);
    return this.sql.atomically(() => {
      let excess = this.size() - maxBytes;
      const isDue = ({ at }: Heading): boolean => excess > 0 || at < before;
      const evicted: Heading[] = [];
      for (const entry of oldest(1).some(isDue) ? oldest(limit) : []) {
        if (!isDue(entry)) break;
        excess -= entry.size;
        evicted.push(entry);
      }
      this.sql.change('DELETE FROM log WHERE seq <= ?', [evicted.at(-1)?.seq ?? 0]);
      return evicted;
    });
  }

  async bytes(): Promise<number> {
    return this.size();
  }

  private size(): number {
    return this.number('SELECT bytes AS n FROM log_size', []);
  }

  private number(sql: string, parameters: string[]): number {
    return this.sql.read<{ n: number }>(sql, parameters)[0]?.n ?? 0;
  }
}
