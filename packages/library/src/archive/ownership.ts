import { lstatSync, readdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { lstatIfExists } from '@brine/host';
import { type Access, accessChanges } from '../file/access.ts';
import type { Contents } from './members.ts';

/** The paths whose owner `archive.extracted` looks after, each with all that is below it. */
export function ownedRoots(destination: string, contents: Contents, only: string | null): string[] {
  if (only) return [resolve(only)];
  const names = [...contents.dirs, ...contents.files, ...contents.links];
  return [...new Set(names.map((name) => resolve(destination, name.split('/', 1)[0] ?? '')))];
}

/** Symlinks are never followed, since the archive chose where they lead. */
export function* wronglyOwned(roots: readonly string[], owner: Access): Generator<string> {
  if (owner.user === null && owner.group === null) return;
  const pending = roots.filter((path) => lstatIfExists(path));
  for (let path = pending.pop(); path !== undefined; path = pending.pop()) {
    const stats = lstatSync(path);
    if (stats.isDirectory()) for (const name of readdirSync(path)) pending.push(join(path, name));
    if (accessChanges(stats, owner).size > 0) yield path;
  }
}
