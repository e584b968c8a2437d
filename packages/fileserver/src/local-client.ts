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
  const revision = textAt(opts, 'file_revision');
  // A master fetches by the clock. A minion without one does so for each state run, and when a job first wants a file.
  const fetches = opts.get('__role') !== 'master' && revision === undefined;
  let isFetched = false;
  const view = (): FileView => {
    if (fetches && !isFetched) gitfs?.fetch();
    isFetched = true;
    return backends.view(revision);
  };
  const client: FileClient = {
    fetch: (path, saltenv) => view().find(path, saltenv)?.localPath,
    describe(path, saltenv) {
      const file = view().find(path, saltenv);
      return file && { hashType, hash: hashFile(file.localPath, hashType), mode: Number(file.stats.mode) & 0o7777 };
    },
    listFiles: (saltenv, prefix) => pathsWithPrefix(view().list(saltenv, prefix).files, prefix),
    listDirs: (saltenv, prefix) => pathsWithPrefix(view().list(saltenv).dirs, prefix),
    listEmptyDirs: (saltenv, prefix) => pathsWithPrefix(view().list(saltenv).emptyDirs, prefix),
    listSymlinks: (saltenv, prefix) => linksWithPrefix(view().list(saltenv).symlinks, prefix),
    environments: () => view().environments(),
    revision,
    pinned() {
      if (!gitfs || revision !== undefined) return client;
      if (fetches) gitfs.fetch();
      return localFileClient(opts.copy().set('file_revision', gitfs.pin()), rootsKey, log);
    },
  };
  return client;
}
