import { mkdirSync, statSync } from 'node:fs';
import { cachePath } from '@brine/fileserver';
import { listDirIfExists } from '@brine/host';
import type { Context } from '@brine/plugin';
import { DateTime, type Dict, truthy, type Value } from '@brine/values';
import { baseName, dirName, exists, joinPath, normalizePath } from './paths.ts';
import { copyWithAccess } from './write.ts';

export interface Backup {
  /** The name of the original, without its folder. */
  readonly name: string;
  readonly location: string;
  readonly time: DateTime;
  readonly size: number;
}

const MONTHS = 'JanFebMarAprMayJunJulAugSepOctNovDec';
const BACKUP_NAME = /^(.*)_[A-Z][a-z]{2}_([A-Z][a-z]{2})_(\d\d)_(\d\d):(\d\d):(\d\d)_(\d{6})_(\d{4})$/s;

function backupFolder(opts: Dict, path: string): string {
  return dirName(cachePath(opts, 'file_backup', `${normalizePath(dirName(path))}/-`.replace(/^\/+/, '')));
}

/** Keeps a copy in the minion's cache, if the `backup` argument or the `backup_mode` option asks for one. */
export function backUpIfAsked(context: Context, path: string, backup: Value): void {
  const mode = truthy(backup) ? backup : context.call('config.option', ['backup_mode']);
  if ((mode === 'minion' || mode === 'both') && exists(path)) backUp(context.opts, path);
}

export function backUp(opts: Dict, path: string): void {
  const folder = backupFolder(opts, path);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const now = DateTime.fromTimestamp((performance.timeOrigin + performance.now()) / 1000);
  copyWithAccess(path, joinPath(folder, `${baseName(path)}_${now.strftime('%a_%b_%d_%H:%M:%S_%f_%Y')}`));
}

/** The backups of every file in the folder that holds `path`, newest first. */
export function backupsBeside(opts: Dict, path: string): Backup[] {
  const folder = backupFolder(opts, path);
  const backups = listDirIfExists(folder).flatMap((entry) => {
    const [, name, monthName = '', ...numbers] = BACKUP_NAME.exec(entry) ?? [];
    if (name === undefined) return [];
    const [day = 1, hour, minute, second, microsecond, year = 1] = numbers.map(Number);
    const month = MONTHS.indexOf(monthName) / 3 + 1;
    const time = DateTime.fromParts({ year, month, day, hour, minute, second, microsecond });
    const location = joinPath(folder, entry);
    return [{ name, location, time, size: statSync(location).size }];
  });
  return backups.sort((a, b) => b.time.timestamp() - a.time.timestamp());
}
