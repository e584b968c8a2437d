import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { type Dict, textAt } from '@brine/values';
import { openDatabase } from './sqlite/database.ts';
import { SqliteStore } from './sqlite/sqlite-store.ts';
import type { Store } from './store.ts';

/** Opens a master's store. The daemon and commands may have it open at the same time. */
export async function openStore(opts: Dict): Promise<Store> {
  return new SqliteStore(await openDatabase(storePath(opts)), storePath(opts));
}

export function storePath(opts: Dict): string {
  return join(textAt(opts, 'cachedir') ?? '', 'brine.sqlite');
}

/** Opens a minion's store, of which it uses only the log. The daemon and `salt-call` may both have it open. */
export async function openSpool(opts: Dict): Promise<Store> {
  return new SqliteStore(await openDatabase(spoolPath(opts)), spoolPath(opts));
}

export function hasSpool(opts: Dict): boolean {
  return existsSync(spoolPath(opts));
}

function spoolPath(opts: Dict): string {
  return join(textAt(opts, 'cachedir') ?? '', 'spool.sqlite');
}
