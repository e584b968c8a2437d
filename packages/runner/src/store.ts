import { isAbsolute } from 'node:path';
import { apiPidFile } from '@brine/config';
import { pidInFile } from '@brine/host';
import { CommandError, param, paramKind } from '@brine/plugin';
import { backUpStore, checkStoreFile, restoreStore, storePath } from '@brine/store';
import { textAt } from '@brine/values';
import { defineRunner } from './context.ts';

/** The call may come through the master, whose working directory is not the caller's. */
const absolutePath = paramKind<string, string>('an absolute path', (value) =>
  typeof value === 'string' && isAbsolute(value) ? value : undefined,
);

const check = defineRunner({
  name: 'store.check',
  doc: "Reads the whole of the master's store, or of the backup at `path`, and fails if it is damaged.",
  params: { path: param.text(null) },
  run: ({ opts }, { path }) => ({ ...checkStoreFile(path ?? storePath(opts)) }),
});

const backup = defineRunner({
  name: 'store.backup',
  doc: 'Copies the store to a new file while the master runs, and checks the copy. Keys are not in it.',
  params: { path: absolutePath() },
  run: ({ opts }, { path }) => ({ ...backUpStore(storePath(opts), path) }),
});

const restore = defineRunner({
  name: 'store.restore',
  doc: 'Replaces the store with a backup, and keeps the old file beside it. The master and salt-api must be stopped. Jobs that wait for minions are cancelled, and tokens end.',
  params: { path: absolutePath() },
  run({ opts }, { path }) {
    const pid = pidInFile(textAt(opts, 'pidfile') ?? '', 'salt-master');
    if (pid) throw new CommandError(`Stop the master first. It is running, with pid ${pid}`);
    // The console would go on reading the old file.
    const api = pidInFile(apiPidFile(opts), 'salt-api');
    if (api) throw new CommandError(`Stop salt-api first. It is running, with pid ${api}`);
    return { ...restoreStore(storePath(opts), path) };
  },
});

export const storeRunners = [check, backup, restore];
