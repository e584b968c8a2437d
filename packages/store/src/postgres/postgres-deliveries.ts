import type { Dict } from '@brine/values';
import type { Deliveries, Delivery } from '../deliveries.ts';
import { decode, fromText, toText } from './columns.ts';
import type { Sql } from './connection.ts';

/** Each change is one statement, which judges a row again after waiting for its lock: a job is taken or expired, never both. */
export class PostgresDeliveries implements Deliveries {
  private readonly sql: Sql;

  constructor(sql: Sql) {
    this.sql = sql;
  }

  async of(jid: string): Promise<Delivery[]> {
    const rows = await this.sql.query<Delivery>(
      `SELECT minion, deadline, state = 'taken' AS "isTaken", state = 'expired' AS "isExpired"
       FROM deliveries WHERE jid = $1 ORDER BY minion`,
      [toText(jid)],
    );
    return rows.map((row) => ({ ...row, minion: fromText(row.minion) }));
  }

  async expire(jid: string, now: number): Promise<void> {
    const text = `UPDATE deliveries SET state = 'expired' WHERE jid = $1 AND state = 'waiting' AND deadline <= $2`;
    await this.sql.query(text, [toText(jid), now]);
  }

  async take(minion: string, open: ReadonlySet<string>, now: number): Promise<Dict[]> {
    const rows = await this.sql.query<{ load: Buffer }>(
      `WITH owed AS (
         UPDATE deliveries SET state = CASE WHEN deadline > $3 THEN 'taken' ELSE 'waiting' END
         WHERE minion = $1 AND jid <> ALL ($2::text[]) AND (state = 'taken' OR (state = 'waiting' AND deadline > $3))
         RETURNING jid, state
       )
       SELECT load FROM owed JOIN jobs USING (jid) WHERE state = 'taken' ORDER BY jid`,
      [toText(minion), [...open].map(toText), now],
    );
    return rows.map(({ load }) => decode<Dict>(load));
  }

  async cancel(isGone: (minion: string) => boolean): Promise<void> {
    const owed = await this.sql.query<{ minion: string }>('SELECT DISTINCT minion FROM deliveries');
    const gone = owed.map(({ minion }) => minion).filter((minion) => isGone(fromText(minion)));
    if (gone.length > 0) await this.sql.query('DELETE FROM deliveries WHERE minion = ANY ($1::text[])', [gone]);
  }
}
