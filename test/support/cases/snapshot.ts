import { isUtf8 } from 'node:buffer';
import { createHash } from 'node:crypto';
import * as fs from 'node:fs';
import { join, relative } from 'node:path';
import { lstatIfExists } from '@brine/host';

const LARGEST_QUOTED = 16384;

/** One line for each thing at or below `paths`, such as `file 644: text`. Paths in `scratch` are relative to it. */
export function takeSnapshot(paths: string[], scratch: string, withOwners: boolean): Record<string, string> {
  const entries: Record<string, string> = {};
  const visit = (path: string): void => {
    const stats = lstatIfExists(path);
    if (!stats) return;
    const key = path.startsWith(`${scratch}/`) ? `./${relative(scratch, path)}` : path;
    if (path !== scratch) entries[key] = describe(path, stats, withOwners);
    if (stats.isDirectory()) for (const name of fs.readdirSync(path).sort()) visit(join(path, name));
  };
  for (const path of paths) visit(path);
  return entries;
}

function describe(path: string, stats: fs.Stats, withOwners: boolean): string {
  const owner = withOwners ? ` ${nameOf('/etc/passwd', stats.uid)}:${nameOf('/etc/group', stats.gid)}` : '';
  const access = `${(stats.mode & 0o7777).toString(8)}${owner}`;
  if (stats.isSymbolicLink()) return `link${owner} -> ${fs.readlinkSync(path)}`;
  if (stats.isDirectory()) return `dir ${access}`;
  if (!stats.isFile()) return `${stats.isFIFO() ? 'fifo' : stats.isSocket() ? 'socket' : 'device'} ${access}`;
  const head = `file ${access}${stats.nlink > 1 ? ` (${stats.nlink} links)` : ''}`;
  const content = fs.readFileSync(path);
  if (content.length > LARGEST_QUOTED) return `${head} sha256: ${createHash('sha256').update(content).digest('hex')}`;
  return isUtf8(content) ? `${head}: ${content}` : `${head} hex: ${content.toString('hex')}`;
}

function nameOf(table: string, id: number): string {
  return new RegExp(`^([^:\\n]+):[^:]*:${id}:`, 'm').exec(fs.readFileSync(table, 'utf8'))?.[1] ?? String(id);
}
