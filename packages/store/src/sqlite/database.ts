import { closeSync, fchownSync, mkdirSync, openSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { errorCode, errorMessage, UserError } from '@brine/host';
import type Libsql from 'libsql';
import type { StoreFault } from '../store.ts';

export type Database = Libsql.Database;

/** Each entry takes the format one version further. Released entries never change. */
const MIGRATIONS = [
  `CREATE TABLE jobs (jid TEXT PRIMARY KEY, created_at INTEGER NOT NULL, load BLOB NOT NULL, minions BLOB NOT NULL);
   CREATE INDEX jobs_by_age ON jobs (created_at);
   CREATE TABLE tokens (hash TEXT PRIMARY KEY, expires_at INTEGER NOT NULL, data BLOB NOT NULL);
   CREATE INDEX tokens_by_expiry ON tokens (expires_at);
   CREATE TABLE returns (
     jid TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE,
     minion TEXT NOT NULL,
     received_at INTEGER NOT NULL,
     result BLOB NOT NULL,
     failed INTEGER NOT NULL DEFAULT 0,
     PRIMARY KEY (jid, minion)
   );
   CREATE INDEX returns_by_outcome ON returns (jid, failed, minion);
   CREATE TABLE deliveries (
     jid TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE,
     minion TEXT NOT NULL,
     deadline INTEGER NOT NULL,
     taken INTEGER NOT NULL,
     PRIMARY KEY (jid, minion)
   );
   CREATE INDEX deliveries_by_minion ON deliveries (minion);
   CREATE TRIGGER delivery_ends AFTER INSERT ON returns BEGIN
     DELETE FROM deliveries WHERE jid = new.jid AND minion = new.minion;
   END;
   CREATE TABLE minions (id TEXT PRIMARY KEY, key_fingerprint TEXT NOT NULL, protocol INTEGER NOT NULL, data BLOB NOT NULL);
   CREATE TABLE documents (kind TEXT NOT NULL, key TEXT NOT NULL, json TEXT NOT NULL, PRIMARY KEY (kind, key));
   CREATE TABLE log (
     seq INTEGER PRIMARY KEY AUTOINCREMENT,
     stream TEXT NOT NULL,
     tag TEXT NOT NULL,
     at INTEGER NOT NULL,
     body BLOB NOT NULL
   );
   CREATE INDEX log_by_stream ON log (stream, seq);
   CREATE TABLE log_cursors (stream TEXT NOT NULL, follower TEXT NOT NULL, seq INTEGER NOT NULL, PRIMARY KEY (stream, follower));
   CREATE TABLE log_size (bytes INTEGER NOT NULL);
   INSERT INTO log_size VALUES (0);
   CREATE TRIGGER log_grows AFTER INSERT ON log BEGIN UPDATE log_size SET bytes = bytes + length(new.body); END;
   CREATE TRIGGER log_shrinks AFTER DELETE ON log BEGIN UPDATE log_size SET bytes = bytes - length(old.body); END;`,
];

export const NEWEST_FORMAT = MIGRATIONS.length;

/** The write-ahead log is cut back to this after one large result has stretched it. */
const WAL_BYTES = 16 * 1024 * 1024;

/** Opens the file, creating it or bringing it up to the current format. A damaged file is left as it is. */
export async function openDatabase(path: string): Promise<Database> {
  // The native module takes longer to load than most commands take to run.
  const { default: Sqlite } = await import('libsql');
  try {
    createPrivately(path);
    const database = new Sqlite(path);
    database.exec(
      `PRAGMA busy_timeout = 10000; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;
       PRAGMA journal_size_limit = ${WAL_BYTES}`,
    );
    if (formatVersion(database) !== NEWEST_FORMAT) database.transaction(() => migrate(database)).immediate();
    return database;
  } catch (error) {
    throw storeError('open', path, error);
  }
}

export function storeError(verb: string, path: string, error: unknown): UserError {
  const advice = faultOf(error)?.kind === 'damage' ? '. It is left as it is. Restore a backup, or move it away' : '';
  return new UserError(`Cannot ${verb} the store ${path}: ${errorMessage(error)}${advice}`);
}

/** Undefined for an error that is the caller's own, such as a broken constraint. */
export function faultOf(error: unknown): StoreFault | undefined {
  const code = errorCode(error) ?? '';
  if (/^SQLITE_(CORRUPT|NOTADB)/.test(code)) return { kind: 'damage', message: errorMessage(error) };
  return /^SQLITE_(FULL|IOERR|READONLY|CANTOPEN)/.test(code)
    ? { kind: 'disk', message: errorMessage(error) }
    : undefined;
}

/** The store holds pillar and results. SQLite gives its side files the mode and owner of this one. */
export function createPrivately(path: string): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  const fd = openSync(path, 'a', 0o600);
  const { uid, gid } = statSync(dirname(path));
  // A command run by root must not lock out a master that runs as another user.
  if (process.geteuid?.() === 0) fchownSync(fd, uid, gid);
  closeSync(fd);
}

export function formatVersion(database: Database): number {
  return (database.prepare('PRAGMA user_version').get() as { user_version: number }).user_version;
}

function migrate(database: Database): void {
  const version = formatVersion(database);
  if (version > NEWEST_FORMAT) {
    throw new Error(`it has format ${version}, and this release of Brine reads up to ${NEWEST_FORMAT}`);
  }
  for (const step of MIGRATIONS.slice(version)) database.exec(step);
  database.exec(`PRAGMA user_version = ${NEWEST_FORMAT}`);
}
