import { type Dict, unpack } from '@brine/values';
import type { Deliveries, Delivery } from '../deliveries.ts';
import type { Statements } from './statements.ts';

/** `taken` is 1 or 0, or -1 once expired. */
type Row = { jid: string; minion: string; deadline: number; taken: number };

export class SqliteDeliveries implements Deliveries {
  private readonly sql: Statements;

  constructor(sql: Statements) {
    this.sql = sql;
  }

  /** For use within `atomically`. */
  insert(jid: string, minions: readonly string[], deadline: number): void {
    for (const minion of minions)
      this.sql.change('INSERT INTO deliveries VALUES (?, ?, ?, 0)', [jid, minion, deadline]);
  }

  async of(jid: string): Promise<Delivery[]> {
    const rows = this.sql.read<Row>('SELECT * FROM deliveries WHERE jid = ? ORDER BY minion', [jid]);
    return rows.map(({ minion, deadline, taken }) => ({ minion, deadline, isTaken: taken > 0, isExpired: taken < 0 }));
  }

  async expire(jid: string, now: number): Promise<void> {
    const overdue = 'WHERE jid = ? AND taken = 0 AND deadline <= ?';
    if (this.sql.read(`SELECT 1 FROM deliveries ${overdue} LIMIT 1`, [jid, now]).length === 0) return;
    await this.sql.atomically(() => this.sql.change(`UPDATE deliveries SET taken = -1 ${overdue}`, [jid, now]));
  }

  async take(minion: string, open: ReadonlySet<string>, now: number): Promise<Dict[]> {
    const isOwed = 'minion = ? AND (taken > 0 OR (taken = 0 AND deadline > ?))';
    const owed = (): Row[] =>
      this.sql
        .read<Row>(`SELECT * FROM deliveries WHERE ${isOwed} ORDER BY jid`, [minion, now])
        .filter(({ jid }) => !open.has(jid));
    // Every minion asks at each connection, and nearly always there is nothing to write.
    if (owed().length === 0) return [];
    return this.sql.atomically(() =>
      owed().flatMap(({ jid, deadline }) => {
        const isDue = deadline > now;
        this.sql.change('UPDATE deliveries SET taken = ? WHERE jid = ? AND minion = ?', [Number(isDue), jid, minion]);
        const jobs = isDue ? this.sql.read<{ load: ArrayBuffer }>('SELECT load FROM jobs WHERE jid = ?', [jid]) : [];
        return jobs.map(({ load }) => unpack(new Uint8Array(load), { dialect: 'exact' }) as Dict);
      }),
    );
  }

  async cancel(isGone: (minion: string) => boolean): Promise<void> {
    const owed = this.sql.read<Pick<Row, 'minion'>>('SELECT DISTINCT minion FROM deliveries', []);
    const gone = owed.filter(({ minion }) => isGone(minion));
    await Promise.all(gone.map(({ minion }) => this.sql.write('DELETE FROM deliveries WHERE minion = ?', [minion])));
  }
}
