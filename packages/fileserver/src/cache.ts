import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { lstatIfExists } from '@brine/host';
import { CommandError } from '@brine/plugin';
import { type Dict, repr, textAt } from '@brine/values';
import { confinedPath } from './url.ts';

/** Where a path belongs within one area of `cachedir`, such as `files/base`. Throws if it would lie outside. */
export function cachePath(opts: Dict, area: string, path: string): string {
  return join(cacheRoot(opts), confined(area), confined(path));
}

/** As `cachePath`, and makes owner-only folders for it. What an older tree left in the way is removed. */
export function prepareCachePath(opts: Dict, area: string, path: string): string {
  const names = `${confined(area)}/${confined(path)}`.split('/');
  let current = cacheRoot(opts);
  for (const [index, name] of names.entries()) {
    // The area itself is the operator's, who may have linked it to another disk.
    const existing = index === 0 ? undefined : lstatIfExists(join(current, name));
    const isLast = index === names.length - 1;
    current = join(current, name);
    if (existing && !(isLast ? existing.isFile() : existing.isDirectory())) {
      rmSync(current, { recursive: true, force: true });
    }
    if (!isLast && !existing?.isDirectory()) mkdirSync(current, { recursive: true, mode: 0o700 });
  }
  return current;
}

function cacheRoot(opts: Dict): string {
  const cachedir = textAt(opts, 'cachedir');
  if (!cachedir) throw new CommandError("The 'cachedir' option is not set");
  return cachedir;
}

function confined(path: string): string {
  const normal = confinedPath(path);
  if (normal === undefined) throw new CommandError(`Invalid path ${repr(path)}: it would lie outside the cache`);
  return normal;
}
