import { type Dict, unpack } from '@brine/values';
import type { Deliveries, Delivery } from '../deliveries.ts';
import type { Statements } from './statements.ts';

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
    return rows.map(({ minion, deadline, taken }) => ({ minion, deadline, isTaken: taken > 0 }));
  }

  async take(minion: string, open: ReadonlySet<string>, now: number): Promise<Dict[]> {
    const owed = (): Row[] =>
      this.sql
        .read<Row>('SELECT * FROM deliveries WHERE minion = ? AND (taken OR deadline > ?) ORDER BY jid', [minion, now])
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
}
