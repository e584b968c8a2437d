import { closeSync, openSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { decryptGpgMessage, replaceGpgMessages } from '@brine/crypto';
import { errorMessage, readTextIfExists, statIfExists } from '@brine/host';
import { CommandError } from '@brine/plugin';
import {
  Dict,
  dictAt,
  formatPosition,
  mapTexts,
  merge,
  pack,
  SourceError,
  str,
  textAt,
  textOrBytes,
  textsAt,
  toBytes,
  traverse,
  truthy,
  unpack,
  type Value,
} from '@brine/values';
import { loadYamlForSerializer } from '@brine/yaml';
import type Sqlite from 'libsql';

export interface Driver {
  /** None for a key that is not there. */
  get(key: string, profile: Dict, opts: Dict): Value;
  set?(key: string, value: Value, profile: Dict): Value;
  delete?(key: string, profile: Dict): Value;
}

const env: Driver = {
  get: (key) => (Object.hasOwn(process.env, key) ? (process.env[key] as string) : null),
  set(key, value) {
    process.env[key] ??= str(value);
    return process.env[key];
  },
};

const yaml: Driver = {
  get(key, profile, opts) {
    const merging = dictAt(profile, 'merge') ?? new Dict();
    const data = textsAt(profile, 'files')
      .map(readYaml)
      .reduce(
        (all, next) => merge(all, next, textAt(merging, 'strategy'), truthy(merging.get('merge_lists'))),
        new Dict(),
      );
    const value = traverse(data, key) ?? null;
    if (!truthy(profile.get('gpg'))) return value;
    const keydir = textAt(opts, 'gpg_keydir') ?? join(dirname(textAt(opts, 'conf_file') ?? ''), 'gpgkeys');
    return mapTexts(value, (text) => {
      const plain = replaceGpgMessages(toBytes(text), (message) => decryptGpgMessage(message, keydir));
      return plain ? textOrBytes(plain) : text;
    });
  },
};

function readYaml(path: string): Dict {
  const text = readTextIfExists(path);
  if (text === undefined) throw new CommandError(`${path} does not exist`);
  try {
    const data = loadYamlForSerializer(text, path) ?? new Dict();
    if (data instanceof Dict) return data;
  } catch (error) {
    // The parser's message may quote a secret.
    throw error instanceof SourceError
      ? new CommandError(`${formatPosition(error.position)} is not valid YAML`)
      : error;
  }
  throw new CommandError(`${path} does not hold a mapping`);
}

/** Values are kept in msgpack, as Salt keeps them. */
const sqlite3: Driver = {
  get: (key, profile) =>
    withTable(profile, (database, table) => {
      const query = textAt(profile, 'get_query') ?? `SELECT value FROM ${table} WHERE key=:key`;
      const [packed] = (database.prepare(query).raw().get({ key }) ?? []) as (string | ArrayBuffer | null)[];
      if (packed === undefined || packed === null) return null;
      return typeof packed === 'string' ? packed : unpack(Buffer.from(packed));
    }),
  set: (key, value, profile) =>
    withTable(profile, (database, table) => {
      const query = textAt(profile, 'set_query') ?? `INSERT OR REPLACE INTO ${table} VALUES (:key, :value)`;
      database.prepare(query).run({ key, value: toBytes(pack(value)) });
      return true;
    }),
  delete: (key, profile) =>
    withTable(
      profile,
      (database, table) => database.prepare(`DELETE FROM ${table} WHERE key=:key`).run({ key }).changes > 0,
    ),
};

function withTable(profile: Dict, use: (database: Sqlite.Database, table: string) => Value): Value {
  const path = textAt(profile, 'database');
  if (!path) throw new CommandError("it has no 'database'");
  if (!statIfExists(path)) closeSync(openSync(path, 'a', 0o600));
  const Database: typeof Sqlite = require('libsql');
  const database = new Database(path);
  const name = textAt(profile, 'table') ?? 'sdb';
  const [table, index] = [name, `${name}_idx`].map((text) => `"${text.replaceAll('"', '""')}"`) as [string, string];
  const usual = [`CREATE TABLE ${table} (key text, value blob)`, `CREATE UNIQUE INDEX ${index} ON ${table} (key)`];
  const own = textsAt(profile, 'create_statements');
  try {
    database.exec('PRAGMA busy_timeout = 5000');
    createOnce(database, own.length > 0 || !truthy(profile.get('create_table') ?? true) ? own : usual);
    return use(database, table);
  } finally {
    database.close();
  }
}

function createOnce(database: Sqlite.Database, statements: readonly string[]): void {
  try {
    for (const statement of statements) database.exec(statement);
  } catch (error) {
    if (!errorMessage(error).includes('already exists')) throw error;
  }
}

export const SDB_DRIVERS: ReadonlyMap<string, Driver> = new Map(Object.entries({ env, sqlite3, yaml }));
