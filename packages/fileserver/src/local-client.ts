import type { Logger } from '@brine/host';
import type { FileClient } from '@brine/plugin';
import { type Dict, textAt } from '@brine/values';
import { Backends, type FileView } from './backends.ts';
import { hashFile } from './hashes.ts';
import { linksWithPrefix, pathsWithPrefix } from './listing.ts';

/** Reads this host's own roots in place. It follows any symlink, since its user can read the target anyway. */
export function localFileClient(opts: Dict, rootsKey = 'file_roots', log?: Logger): FileClient {
  const backends = new Backends(opts, rootsKey, log);
  const { hashType, gitfs } = backends;
  let revision = textAt(opts, 'file_revision');
  // A master fetches by the clock. A minion without one does so when a job first wants a file.
  let mustFetch = opts.get('__role') !== 'master' && revision === undefined;
  const fetchOnce = (): void => {
    if (mustFetch) gitfs?.fetch();
    mustFetch = false;
  };
  const view = (): FileView => {
    fetchOnce();
    return backends.view(revision);
  };
  return {
    fetch: (path, saltenv) => view().find(path, saltenv)?.localPath,
    describe(path, saltenv) {
      const file = view().find(path, saltenv);
      return file && { hashType, hash: hashFile(file.localPath, hashType), mode: Number(file.stats.mode) & 0o7777 };
    },
    listFiles: (saltenv, prefix) => pathsWithPrefix(view().list(saltenv).files, prefix),
    listDirs: (saltenv, prefix) => pathsWithPrefix(view().list(saltenv).dirs, prefix),
    listEmptyDirs: (saltenv, prefix) => pathsWithPrefix(view().list(saltenv).emptyDirs, prefix),
    listSymlinks: (saltenv, prefix) => linksWithPrefix(view().list(saltenv).symlinks, prefix),
    environments: () => view().environments(),
    pin() {
      fetchOnce();
      revision ??= gitfs?.pin();
      return revision;
    },
  };
}
