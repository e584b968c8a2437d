import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { UserError } from '@brine/host';
import { type Dict, textAt } from '@brine/values';
import type { ClusterTables } from './cluster/tables.ts';
import { isCluster, isClusterId, parseStoreUrl } from './postgres/address.ts';
import type { Postgres } from './postgres/postgres.ts';
import type { PostgresStore } from './postgres/postgres-store.ts';
import { openDatabase } from './sqlite/database.ts';
import { SqliteStore } from './sqlite/sqlite-store.ts';
import type { Store } from './store.ts';

/** Opens a master's store. The daemon and commands may have it open at the same time. */
export async function openStore(opts: Dict): Promise<Store> {
  if (isCluster(opts)) {
    const { PostgresStore } = await import('./postgres/postgres-store.ts');
    return PostgresStore.open(await openPostgres(opts));
  }
  return new SqliteStore(await openDatabase(storePath(opts)), storePath(opts));
}

/** Connects to the database that `store_url` names. */
export async function openPostgres(opts: Dict): Promise<Postgres> {
  const clusterId = textAt(opts, 'cluster_id') ?? '';
  if (!isClusterId(clusterId)) throw new UserError(`${JSON.stringify(clusterId)} cannot be a cluster_id`);
  const { Postgres } = await import('./postgres/postgres.ts');
  return Postgres.open(parseStoreUrl(textAt(opts, 'store_url') ?? ''), clusterId);
}

export async function openClusterTables(postgres: Postgres): Promise<ClusterTables> {
  return (await import('./cluster/tables.ts')).ClusterTables.open(postgres);
}

/** Whether this is a cluster's store, which can do more. */
export function isShared(store: Store): store is PostgresStore {
  return store.postgres !== undefined;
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
