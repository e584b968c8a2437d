import { constants, copyFileSync, existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { errorMessage, UserError } from '@brine/host';
import { type Database, openDatabase } from '../sqlite/database.ts';
import { checkStoreFile } from '../sqlite/upkeep.ts';

const PAGE = { rows: 1000, bytes: 8 * 1024 * 1024 };

export type Cell = string | number | boolean | Buffer | null;

/** A single master's store, read from a copy: merely to open the file could change it. */
export class MoveSource {
  private readonly database: Database;

  private constructor(database: Database) {
    this.database = database;
  }

  /** Throws for a store that is damaged. Where there is none, the source is empty. */
  static async using<T>(path: string, work: (source: MoveSource) => Promise<T>): Promise<T> {
    const folder = mkdtempSync(existsSync(path) ? `${path}.moving-` : join(tmpdir(), 'brine-'));
    const copy = join(folder, 'copy');
    try {
      try {
        for (const suffix of ['', '-wal'].filter((each) => existsSync(path + each))) {
          copyFileSync(path + suffix, copy + suffix, constants.COPYFILE_FICLONE);
        }
        if (existsSync(copy)) checkStoreFile(copy);
      } catch (error) {
        throw new UserError(errorMessage(error).replace(`store ${copy}`, `store ${path}`));
      }
      const database = await openDatabase(copy);
      return await work(new MoveSource(database)).finally(() => database.close());
    } finally {
      rmSync(folder, { recursive: true, force: true });
    }
  }

  rows(sql: string, ...parameters: Cell[]): Cell[][] {
    const rows = this.database.prepare(sql).raw().all(parameters) as (Cell | ArrayBuffer)[][];
    return rows.map((row) => row.map((cell) => (cell instanceof ArrayBuffer ? Buffer.from(cell) : cell)));
  }

  number(sql: string): number {
    return Number(this.rows(sql)[0]?.[0] ?? 0);
  }

  /** These columns of a table's rows, in the order of their writing. `blob` is the column that may be large. */
  *pages(table: string, columns: string, blob = "''", after = 0): Generator<Cell[][]> {
    const next = `SELECT rowid, length(${blob}) FROM ${table} WHERE rowid > ? ORDER BY rowid LIMIT ${PAGE.rows}`;
    for (let [from, to] = [after, after]; ; from = to) {
      let bytes = 0;
      for (const [rowid, size] of this.rows(next, from) as [number, number][]) {
        [to, bytes] = [rowid, bytes + size];
        if (bytes >= PAGE.bytes) break;
      }
      if (to === from) return;
      yield this.rows(`SELECT ${columns} FROM ${table} WHERE rowid > ? AND rowid <= ? ORDER BY rowid`, from, to);
    }
  }
}
