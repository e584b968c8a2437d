import { errorMessage } from '@brine/host';
import { Dict, dict, dictAt, parseJson, str, truthy, type Value } from '@brine/values';
import { type Item, type Origin, type Reader, Rejection, type Sink, textOf, toJson } from './sink.ts';

export type Cell = string | number | null;
export type Row = Readonly<Record<string, Cell>>;

export const TABLES = { load: 'jids', return: 'salt_returns', event: 'salt_events' } as const;

/** A connection to one kind of database. Statements have `?` for each value, and names in double quotes. */
export interface SqlDatabase {
  query(sql: string, values?: Cell[]): Promise<Row[]>;
  close(): unknown;
  /** The statements that create the table for each kind of item. */
  readonly schema: Readonly<Record<Item['kind'], readonly string[]>>;
  /** Ends an insert into `jids`, so that the first load of a job stays. */
  readonly keepFirstLoad: string;
  /** Stands for a value in milliseconds since the epoch, in an `alter_time` column. */
  readonly timestamp: string;
  /** Whether `full_ret` holds only the function's result. */
  readonly keepsBareResult?: boolean;
  row(item: Item): Row;
  diagnose(error: unknown): 'no table' | 'bad data' | undefined;
}

export function sqlSink(database: SqlDatabase): Sink {
  return {
    takesBatches: true,
    async write(items) {
      const kinds = [...new Set(items.map(({ kind }) => kind))];
      const insertAll = async (): Promise<void> => {
        for (const kind of kinds) await insert(database, kind, items);
      };
      await inTransaction(database, insertAll).catch(async (error) => {
        if (database.diagnose(error) !== 'no table') throw error;
        for (const statement of kinds.flatMap((kind) => database.schema[kind])) await database.query(statement);
        await inTransaction(database, insertAll);
      });
    },
    prune: (before, archive) => prune(database, before, archive),
    reader: reader(database),
    close: () => database.close(),
  };
}

async function inTransaction(database: SqlDatabase, work: () => Promise<void>): Promise<void> {
  await database.query('BEGIN');
  try {
    await work();
    await database.query('COMMIT');
  } catch (error) {
    // If the connection is gone, the first error says why.
    await database.query('ROLLBACK').catch(() => undefined);
    throw database.diagnose(error) === 'bad data' ? new Rejection(errorMessage(error)) : error;
  }
}

async function insert(database: SqlDatabase, kind: Item['kind'], items: readonly Item[]): Promise<void> {
  const rows = items.filter((item) => item.kind === kind).map((item) => database.row(item));
  const columns = Object.keys(rows[0] ?? {});
  const slots = `(${columns.map((column) => (column === 'alter_time' ? database.timestamp : '?')).join(', ')})`;
  await database.query(
    `INSERT INTO ${TABLES[kind]} (${columns.map((column) => `"${column}"`).join(', ')})
     VALUES ${rows.map(() => slots).join(', ')} ${kind === 'load' ? database.keepFirstLoad : ''}`,
    rows.flatMap((row) => Object.values(row)),
  );
}

function reader(database: SqlDatabase): Reader {
  // Tables are made by the first write.
  const select = (sql: string, values: Cell[]): Promise<Row[]> =>
    database
      .query(sql, values)
      .catch((error) => (database.diagnose(error) === 'no table' ? [] : Promise.reject(error)));
  const documents = async (sql: string, values: Cell[]): Promise<Dict> => {
    return new Dict((await select(sql, values)).map(({ name = null, body }) => [name, parseJson(`${body}`)]));
  };
  const results = 'SELECT id AS name, full_ret AS body FROM salt_returns';
  const loads = 'SELECT jid AS name, "load" AS body FROM jids';
  const latest = 'SELECT id, max(jid) FROM salt_returns WHERE fun = ? GROUP BY id';
  return {
    async get_jid(jid) {
      const found = await documents(`${results} WHERE jid = ? ORDER BY id`, [jid]);
      return database.keepsBareResult
        ? new Dict([...found].map(([id, value]) => [id, dict({ return: value })]))
        : found;
    },
    get_fun: (fun) => documents(`${results} WHERE (id, jid) IN (${latest}) ORDER BY id`, [fun]),
    get_load: async (jid) => dictAt(await documents(`${loads} WHERE jid = ?`, [jid]), jid) ?? new Dict(),
    get_jids: () => documents(`${loads} ORDER BY jid`, []),
    get_minions: async () =>
      (await select('SELECT DISTINCT id FROM salt_returns ORDER BY id', [])).map(({ id }) => `${id}`),
  };
}

/** A job goes with the last of its returns. */
async function prune(database: SqlDatabase, before: number, archive: boolean): Promise<void> {
  const isOld = `alter_time < ${database.timestamp}`;
  const returns = 'SELECT 1 FROM salt_returns WHERE salt_returns.jid = jids.jid';
  const hasOnlyOldReturns = `EXISTS (${returns}) AND NOT EXISTS (${returns} AND NOT ${isOld})`;
  for (const table of Object.values(TABLES)) {
    const old = `FROM ${table} WHERE ${table === 'jids' ? hasOnlyOldReturns : isOld}`;
    try {
      if (archive) await database.query(`CREATE TABLE IF NOT EXISTS ${table}_archive (LIKE ${table})`);
      await inTransaction(database, async () => {
        if (archive) await database.query(`INSERT INTO ${table}_archive SELECT * ${old}`, [before]);
        await database.query(`DELETE ${old}`, [before]);
      });
    } catch (error) {
      if (database.diagnose(error) !== 'no table') throw error;
    }
  }
}

interface RowStyle {
  /** How the database spells false and true in a text column. */
  readonly flags: readonly [string, string];
  /** Applied to each string. */
  readonly clean?: (text: string) => string;
  readonly finishJson?: (json: string) => string;
}

/** The columns that Salt's PostgreSQL and MySQL tables share. */
export function saltRow({ kind, tag, data, at }: Item, origin: Origin, style: RowStyle): Row {
  const { flags, clean, finishJson = (text) => text } = style;
  const json = (value: Value): string => finishJson(toJson(value, clean));
  if (kind === 'event') return { tag: clean?.(tag) ?? tag, data: json(data), master_id: origin.id, alter_time: at };
  if (kind === 'load') return { jid: textOf(data, 'jid'), load: json(data) };
  return {
    fun: functionName(data.get('fun')).slice(0, FUN_COLUMN_WIDTH),
    jid: textOf(data, 'jid'),
    return: json(data.get('return') ?? null),
    id: textOf(data, 'id'),
    success: flags[succeeded(data.get('success')) ? 1 : 0],
    full_ret: json(data),
    alter_time: at,
  };
}

const FUN_COLUMN_WIDTH = 50;

/** A job may have several functions. */
export function functionName(fun: Value | undefined): string {
  return Array.isArray(fun) ? fun.map(str).join(',') : str(fun ?? '');
}

export function succeeded(success: Value | undefined): boolean {
  const each = success instanceof Dict ? success.values() : Array.isArray(success) ? success : [success];
  return each.every(truthy);
}
