// Work on the store's file as a whole. It blocks, so it belongs in a worker.
import { closeSync, existsSync, fsyncSync, openSync, renameSync, rmSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { errorMessage, syncDirectory, UserError } from '@brine/host';
import type Libsql from 'libsql';
import { createPrivately, type Database, formatVersion, NEWEST_FORMAT } from './database.ts';

const SIDE_FILES = ['-wal', '-shm'];
const SHOWN_FAULTS = 10;

export interface StoreReport {
  readonly path: string;
  readonly format: number;
  readonly bytes: number;
  readonly jobs: number;
  readonly returns: number;
}

/** Reads every page. Throws for a file that is damaged, or is no store of a format that this release reads. */
export function checkStoreFile(path: string): StoreReport {
  return using(path, (database) => {
    const rows = database.prepare(`PRAGMA integrity_check(${SHOWN_FAULTS})`).all() as { integrity_check: string }[];
    const faults = rows.map((row) => row.integrity_check).filter((line) => line !== 'ok');
    if (faults.length > 0) throw new Error(`it is damaged: ${faults.join('; ').replaceAll('\n', ' ')}`);
    const format = formatVersion(database);
    if (format < 1 || format > NEWEST_FORMAT)
      throw new Error(`it has format ${format}, and Brine reads 1 to ${NEWEST_FORMAT}`);
    const count = (table: string): number =>
      (database.prepare(`SELECT count(*) AS n FROM ${table}`).get() as { n: number }).n;
    return { path, format, bytes: statSync(path).size, jobs: count('jobs'), returns: count('returns') };
  });
}

/** Copies one moment of a store that may be in use. */
export function backUpStore(path: string, target: string): StoreReport {
  if (existsSync(target)) throw new UserError(`${target} exists, and a backup replaces nothing`);
  const report = viaDraft(target, (draft) => {
    try {
      closeSync(openSync(draft, 'wx', 0o600));
    } catch (error) {
      throw new UserError(`Cannot write to ${dirname(draft)}: ${errorMessage(error)}`);
    }
    copyStore(path, draft);
    return checkStoreFile(draft);
  });
  return { ...report, path: target };
}

/** Puts a backup in the place of a store that nobody has open. The old files are kept, under the name that it gives. */
export function restoreStore(path: string, backup: string): StoreReport & { readonly replaced: string | undefined } {
  const report = checkStoreFile(backup);
  const replaced = existsSync(path) ? `${path}.replaced-${new Date().toISOString().replace(/\D/g, '')}` : undefined;
  viaDraft(path, (draft) => {
    createPrivately(draft);
    copyStore(backup, draft);
    // Since the backup, these jobs may have run and these tokens may have been withdrawn.
    using(draft, (database) =>
      database.exec('PRAGMA journal_mode = DELETE; DELETE FROM deliveries; DELETE FROM tokens'),
    );
    for (const suffix of [...SIDE_FILES, ''].filter((each) => existsSync(path + each))) {
      if (replaced) renameSync(path + suffix, replaced + suffix);
      else rmSync(path + suffix);
    }
  });
  return { ...report, path, replaced };
}

/** Through SQLite, since the latest commits may be in a `-wal` file beside the store. */
function copyStore(path: string, draft: string): void {
  using(path, (database) => database.prepare('VACUUM INTO ?').run(draft));
}

/** `target` appears whole, or not at all. */
function viaDraft<T>(target: string, fill: (draft: string) => T): T {
  const draft = `${target}.${process.pid}.partial`;
  try {
    const result = fill(draft);
    const fd = openSync(draft, 'r');
    fsyncSync(fd);
    closeSync(fd);
    renameSync(draft, target);
    syncDirectory(dirname(target));
    return result;
  } finally {
    for (const suffix of ['', '-journal', ...SIDE_FILES]) rmSync(draft + suffix, { force: true });
  }
}

function using<T>(path: string, work: (database: Database) => T): T {
  if (!existsSync(path)) throw new UserError(`There is no store at ${path}`);
  const Sqlite: typeof Libsql = require('libsql');
  let database: Database | undefined;
  try {
    database = new Sqlite(path);
    database.exec('PRAGMA busy_timeout = 10000');
    return work(database);
  } catch (error) {
    throw new UserError(`Cannot use the store ${path}: ${errorMessage(error)}`);
  } finally {
    database?.close();
  }
}
