import { closeSync, openSync } from 'node:fs';
import { errorCode, errorMessage } from '@brine/host';
import { DateTime, type Dict, numberAt, str, truthy, type Value } from '@brine/values';
import Sqlite from 'libsql';
import { type Item, type Origin, type Sink, textOf, toJson } from './sink.ts';
import { functionName, type Row, sqlSink, succeeded } from './sql.ts';

export function openSqlite(settings: Dict, origin: Origin): Sink {
  const path = textOf(settings, 'database');
  closeSync(openSync(path, 'a', 0o600));
  const database = new Sqlite(path);
  database.exec(`PRAGMA busy_timeout = ${Math.round((numberAt(settings, 'timeout') ?? 0) * 1000)}`);
  return sqlSink({
    async query(sql, values) {
      if (sql.startsWith('SELECT')) return database.prepare(sql).all(values ?? []) as Row[];
      if (values) database.prepare(sql).run(values);
      else database.exec(sql);
      return [];
    },
    close: () => database.close(),
    schema: SCHEMA,
    keepFirstLoad: 'ON CONFLICT DO NOTHING',
    timestamp: `strftime('%Y-%m-%d %H:%M:%f', ? / 1000.0, 'unixepoch')`,
    keepsBareResult: true,
    row: (item) => row(item, origin),
    diagnose(error) {
      if (errorMessage(error).startsWith('no such table')) return 'no table';
      return /^SQLITE_(?:CONSTRAINT|TOOBIG)/.test(errorCode(error) ?? '') ? 'bad data' : undefined;
    },
  });
}

/** Salt has no events table for SQLite. This one has the columns of the other databases'. */
const SCHEMA = {
  load: ['CREATE TABLE IF NOT EXISTS jids (jid TEXT PRIMARY KEY, load TEXT NOT NULL)'],
  return: [
    `CREATE TABLE IF NOT EXISTS salt_returns (
       fun TEXT, jid TEXT, id TEXT, fun_args TEXT, date TEXT NOT NULL, full_ret TEXT NOT NULL, success TEXT NOT NULL)`,
  ],
  event: [
    `CREATE TABLE IF NOT EXISTS salt_events (
       id INTEGER PRIMARY KEY, tag TEXT NOT NULL, data TEXT NOT NULL, alter_time TEXT NOT NULL, master_id TEXT NOT NULL)`,
  ],
};

function row({ kind, tag, data, at }: Item, origin: Origin): Row {
  if (kind === 'event') return { tag, data: toJson(data), master_id: origin.id, alter_time: at };
  if (kind === 'load') return { jid: textOf(data, 'jid'), load: toJson(data) };
  return {
    fun: functionName(data.get('fun')),
    jid: textOf(data, 'jid'),
    id: textOf(data, 'id'),
    fun_args: truthy(data.get('fun_args')) ? str(data.get('fun_args') as Value) : null,
    date: str(DateTime.fromTimestamp(at / 1000)),
    // Despite its name, Salt puts only the function's result here.
    full_ret: toJson(data.get('return') ?? null),
    success: data.has('success') ? String(Number(succeeded(data.get('success')))) : '',
  };
}
