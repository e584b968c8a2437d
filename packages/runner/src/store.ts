import { isAbsolute } from 'node:path';
import { apiPidFile } from '@brine/config';
import { pidInFile } from '@brine/host';
import { CommandError, param, paramKind } from '@brine/plugin';
import { backUpStore, checkStoreFile, isCluster, restoreStore, storePath } from '@brine/store';
import { type Dict, textAt } from '@brine/values';
import { defineRunner } from './context.ts';

/** The call may come through the master, whose working directory is not the caller's. */
const absolutePath = paramKind<string, string>('an absolute path', (value) =>
  typeof value === 'string' && isAbsolute(value) ? value : undefined,
);

function requireStoppedMaster(opts: Dict): void {
  const pid = pidInFile(textAt(opts, 'pidfile') ?? '', 'salt-master');
  if (pid) throw new CommandError(`Stop the master first. It is running, with pid ${pid}`);
}

function refuseInCluster(opts: Dict, tool: string): void {
  if (!isCluster(opts)) return;
  const schema = `brine_${textAt(opts, 'cluster_id')}`;
  throw new CommandError(
    `A cluster's store is the schema ${schema} in PostgreSQL. Use ${tool}, as docs/store.md shows`,
  );
}

const check = defineRunner({
  name: 'store.check',
  doc: "Reads the whole of the master's store, or of the backup at `path`, and fails if it is damaged.",
  params: { path: param.text(null) },
  run: ({ opts, ask }, { path }) =>
    path === null && isCluster(opts) ? ask('store.inspect') : { ...checkStoreFile(path ?? storePath(opts)) },
});

const backup = defineRunner({
  name: 'store.backup',
  doc: 'Copies the store to a new file while the master runs, and checks the copy. Keys are not in it.',
  params: { path: absolutePath() },
  run({ opts }, { path }) {
    refuseInCluster(opts, 'pg_dump');
    return { ...backUpStore(storePath(opts), path) };
  },
});

const restore = defineRunner({
  name: 'store.restore',
  doc: 'Replaces the store with a backup, and keeps the old file beside it. The master and salt-api must be stopped. Jobs that wait for minions are cancelled, and tokens end.',
  params: { path: absolutePath() },
  run({ opts }, { path }) {
    refuseInCluster(opts, 'pg_restore');
    requireStoppedMaster(opts);
    // The console would go on reading the old file.
    const api = pidInFile(apiPidFile(opts), 'salt-api');
    if (api) throw new CommandError(`Stop salt-api first. It is running, with pid ${api}`);
    return { ...restoreStore(storePath(opts), path) };
  },
});

const moveToCluster = defineRunner({
  name: 'store.move_to_cluster',
  doc: "Copies this master's store and its minions' keys into the database that `store_url` names, all or nothing, and compares the copy. The master must be stopped. Its files stay as they are, and it is safe to repeat.",
  params: {},
  run({ opts, ask }) {
    if (!isCluster(opts)) throw new CommandError("Put 'store_url' and 'cluster_id' in the master's config first");
    requireStoppedMaster(opts);
    return ask('store.move');
  },
});

export const storeRunners = [check, backup, restore, moveToCluster];
