import type { FileClient } from '@brine/plugin';
import type { Dict } from '@brine/values';
import { hashFile } from './hashes.ts';
import { linksWithPrefix, pathsWithPrefix } from './listing.ts';
import { Roots } from './roots.ts';

/** Reads this host's own roots in place. It follows any symlink, since its user can read the target anyway. */
export function localFileClient(opts: Dict, rootsKey = 'file_roots'): FileClient {
  const roots = new Roots(opts, rootsKey);
  const { hashType } = roots;
  return {
    fetch: (path, saltenv) => roots.find(path, saltenv)?.localPath,
    describe(path, saltenv) {
      const file = roots.find(path, saltenv);
      return file && { hashType, hash: hashFile(file.localPath, hashType), mode: Number(file.stats.mode) & 0o7777 };
    },
    listFiles: (saltenv, prefix) => pathsWithPrefix(roots.list(saltenv).files, prefix),
    listDirs: (saltenv, prefix) => pathsWithPrefix(roots.list(saltenv).dirs, prefix),
    listEmptyDirs: (saltenv, prefix) => pathsWithPrefix(roots.list(saltenv).emptyDirs, prefix),
    listSymlinks: (saltenv, prefix) => linksWithPrefix(roots.list(saltenv).symlinks, prefix),
    environments: () => roots.environments(),
  };
}
