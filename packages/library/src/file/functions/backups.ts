import { rmSync } from 'node:fs';
import { type Context, param } from '@brine/plugin';
import { compareText, Dict, dict, str } from '@brine/values';
import { type Backup, backUp, backupsBeside } from '../backups.ts';
import { defineFileFunction, pathParam } from '../define.ts';
import { baseName, exists } from '../paths.ts';
import { copyWithAccess, rewriteFile } from '../write.ts';

const listParams = { path: pathParam, limit: param.integer(null) };

function backupsOf({ opts }: Context, path: string): Backup[] {
  return backupsBeside(opts, path).filter(({ name }) => name === baseName(path));
}

/** By id, which counts from 0 for the newest. */
function listing(backups: Backup[], limit: number | null): Dict {
  return new Dict(
    backups
      .slice(0, limit ?? undefined)
      .map(({ time, size, location }, id) => [
        id,
        dict({ 'Backup Time': time.strftime('%a %b %d %Y %H:%M:%S.%f'), Size: size, Location: location }),
      ]),
  );
}

/** `act` gives what it did. */
function backupFunction(name: string, doc: string, act: (context: Context, path: string, location: string) => string) {
  return defineFileFunction({
    name,
    doc,
    params: { path: pathParam, backup_id: param.value() },
    run(context, { path, backup_id }) {
      const id = str(backup_id);
      if (!/^-?\d+$/.test(id)) return { result: false, comment: `Invalid backup_id '${id}'` };
      const backup = backupsOf(context, path)[Number(id)];
      if (!backup) return { result: false, comment: `backup_id '${id}' does not exist for ${path}` };
      return { result: true, comment: `Successfully ${act(context, path, backup.location)}` };
    },
  });
}

export const backupFunctions = [
  defineFileFunction({
    name: 'file.list_backups',
    aliases: ['file.list_backup'],
    doc: 'The copies of a file that `backup: minion` has kept, newest first.',
    params: listParams,
    run: (context, { path, limit }) => listing(backupsOf(context, path), limit),
  }),
  defineFileFunction({
    name: 'file.list_backups_dir',
    doc: 'The kept copies of each file in a folder, whose path must end with a slash.',
    params: listParams,
    run({ opts }, { path, limit }) {
      const backups = backupsBeside(opts, path);
      const names = [...new Set(backups.map(({ name }) => name))].sort(compareText);
      return new Dict(
        names.map((name) => [
          name,
          listing(
            backups.filter((each) => each.name === name),
            limit,
          ),
        ]),
      );
    },
  }),
  backupFunction(
    'file.restore_backup',
    'Gives a file the content of one of its backups, after keeping what it holds now.',
    ({ opts }, path, location) => {
      if (exists(path)) {
        backUp(opts, path);
        rewriteFile(path, { path: location });
      } else copyWithAccess(location, path);
      return `restored ${location} to ${path}`;
    },
  ),
  {
    ...backupFunction('file.delete_backup', 'Removes one backup of a file.', (_, __, location) => {
      rmSync(location);
      return `removed ${location}`;
    }),
    aliases: ['file.remove_backup'],
  },
];
