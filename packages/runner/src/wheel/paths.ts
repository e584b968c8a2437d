import { realpathSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { isInside, lstatIfExists } from '@brine/host';

/**
 * `path`, taken from `root`, if it stays within it both by name and through symbolic links. It need not exist.
 * A link that leads nowhere is refused like one that leads outside, so the answer tells nothing of what is there.
 */
export function confined(root: string, path: string): string | undefined {
  if (path.includes('\0')) return undefined;
  const named = resolve(root, path);
  if (!isInside(root, named)) return undefined;
  const [realRoot, real] = [realLocation(resolve(root)), realLocation(named)];
  return realRoot && real && isInside(realRoot, real) ? named : undefined;
}

function realLocation(path: string): string | undefined {
  try {
    if (lstatIfExists(path)) return realpathSync(path);
  } catch {
    return undefined;
  }
  const parent = realLocation(dirname(path));
  return parent && join(parent, basename(path));
}
