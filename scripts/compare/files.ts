import { isUtf8 } from 'node:buffer';
import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { lstatIfExists } from '@brine/host';
import { MINION_FOLDER } from './observation.ts';

/** Logs, caches and scratch space, which tell of the run and not of the host that it leaves. */
const TRANSIENT = new RegExp(`^(${MINION_FOLDER}|/tmp|/var/tmp|/var/log|/var/cache)/|/__pycache__$`);
/** PostgreSQL's pages hold positions in its log, which no two runs share. A probe can dump what they mean. */
const DATABASE_PAGES = /\/postgresql\/\d+\/[^/]+\/(base\/|global\/|postmaster\.pid$)|\/PG_\d+_\d+\//;
/** `crontab` notes the time, and the random name of the file that it was given. */
const CRONTAB_STAMP = /^# \(\S+ installed on .*\)$/m;

/** Type, mode, owner and content of everything below `folder`, by its path from there. */
export function takeSnapshot(folder: string, path = '/', entries: Record<string, string> = {}): Record<string, string> {
  for (const name of readdirSync(join(folder, path)).sort()) {
    const child = join(path, name);
    const text = describe(join(folder, child));
    entries[child] = text;
    if (text.startsWith('dir ')) takeSnapshot(folder, child, entries);
  }
  return entries;
}

/** What the upper layer of a throwaway root holds that it did not start with, from the host or from `prepared`. */
export function changedFiles(layer: string, prepared: string): Record<string, string> {
  const before = (path: string): string => describe(lstatIfExists(join(prepared, path)) ? join(prepared, path) : path);
  const entries = Object.entries(takeSnapshot(layer)).filter(([path]) => !DATABASE_PAGES.test(path));
  const changed = entries.filter(([path, text]) => !TRANSIENT.test(path) && text !== before(path));
  return Object.fromEntries(changed.map(([path, text]) => [`file ${path}`, text.replace(CRONTAB_STAMP, '#')]));
}

function describe(path: string): string {
  const stats = lstatIfExists(path);
  // An overlay marks a removed file with the device 0:0.
  if (!stats || (stats.isCharacterDevice() && stats.rdev === 0)) return 'absent\n';
  const access = `${(stats.mode & 0o7777).toString(8)} ${stats.uid}:${stats.gid}`;
  if (stats.isSymbolicLink()) return `link ${access} -> ${readlinkSync(path)}\n`;
  if (!stats.isFile()) return `${stats.isDirectory() ? 'dir' : 'special'} ${access}\n`;
  const content = readFileSync(path);
  const isText = isUtf8(content) && !content.includes(0);
  return `file ${access}\n${isText ? content : `sha256 ${createHash('sha256').update(content).digest('hex')}\n`}`;
}
