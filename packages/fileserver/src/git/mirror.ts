import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { errorMessage, type Logger, readTextIfExists, StatCache, writeFileAtomic } from '@brine/host';
import { CommandError } from '@brine/plugin';
import { accessSettings } from './access.ts';
import { whileLocked } from './lock.ts';
import type { Remote } from './remotes.ts';
import { runGit } from './run.ts';
import { pruneUnused } from './scratch.ts';

// A remote's folder holds a bare `repository`, and `refs.json`: what its last whole fetch gave. Readers go by that
// file alone, so they never see half of a fetch. `fault` says why the latest fetch failed, if it did.

/** Object ids, by `branch/NAME` and `tag/NAME`. */
export type Refs = Readonly<Record<string, string | undefined>>;
export type FetchOutcome = 'changed' | 'unchanged' | 'locked' | 'failed';

export const FORMAT = 1;

const FETCH_CONFIG = [
  // Housekeeping must end within the lock, and spare commits that a running job may still read.
  'gc.autoDetach=false',
  'core.logAllRefUpdates=always',
];

const stored = new StatCache<Refs | undefined>(1000);

export const repositoryOf = ({ folder }: Remote): string => join(folder, 'repository');

export function faultOf({ folder }: Remote): string | undefined {
  return readTextIfExists(join(folder, 'fault'));
}

export function hasCopy(remote: Remote): boolean {
  return storedRefs(remote) !== undefined;
}

/** The last good copy, fetched now if that has never been tried. Undefined while there is none. */
export function refsOf(remote: Remote, log?: Logger): Refs | undefined {
  const isUntried = (): boolean => !hasCopy(remote) && faultOf(remote) === undefined;
  if (isUntried()) whileLocked(remote.folder, () => isUntried() && fetchNow(remote, log));
  return storedRefs(remote);
}

export function fetchRemote(remote: Remote, log?: Logger): FetchOutcome {
  const outcome = whileLocked(remote.folder, () => fetchNow(remote, log));
  if (!outcome) log?.warning(`The ${remote.role} remote '${remote.id}' is locked, and was not fetched`);
  return outcome ?? 'locked';
}

/** Removes the copy, once any fetch has ended. False if the operator has locked it. */
export function removeCopy({ folder }: Remote): boolean {
  const remove = (): true => {
    for (const name of ['refs.json', 'fault', 'repository', 'files', 'checkouts']) {
      rmSync(join(folder, name), { recursive: true, force: true, maxRetries: 3 });
    }
    return true;
  };
  return whileLocked(folder, remove) ?? false;
}

function fetchNow(remote: Remote, log: Logger | undefined): FetchOutcome {
  const { folder, role, id } = remote;
  try {
    const refs = download(remote);
    const isNew = JSON.stringify(refs) !== JSON.stringify(storedRefs(remote));
    if (isNew) writeFileAtomic(join(folder, 'refs.json'), JSON.stringify({ format: FORMAT, refs }));
    rmSync(join(folder, 'fault'), { force: true });
    if (isNew) for (const area of ['files', 'checkouts', '../../revisions']) pruneUnused(join(folder, area));
    return isNew ? 'changed' : 'unchanged';
  } catch (error) {
    const fault = errorMessage(error);
    const effect = hasCopy(remote) ? 'Its last good copy is in use' : 'There is no copy of it yet';
    log?.error(`Cannot fetch the ${role} remote '${id}'. ${effect}. ${fault}`);
    writeFileAtomic(join(folder, 'fault'), fault, { durable: false });
    return 'failed';
  }
}

function download(remote: Remote): Refs {
  const repository = repositoryOf(remote);
  if (!existsSync(join(repository, 'objects'))) runGit(repository, ['init', '--quiet', '--bare', '--template=']);
  const { config, env } = accessSettings(remote.access, remote.folder);
  const fetch = ['fetch', '--quiet', '--force', '--prune', '--no-tags', '--', remote.access.url, ...remote.refspecs];
  runGit(repository, fetch, { config: [...FETCH_CONFIG, ...config], env });
  const listing = runGit(repository, ['for-each-ref', '--format=%(objectname) %(refname)']).toString();
  const refs: Record<string, string> = {};
  for (const [, id, tags, name] of listing.matchAll(/^(\w+) refs\/(?:(tags)|remotes\/[^/\n]+)\/(.+)$/gm)) {
    refs[`${tags ? 'tag' : 'branch'}/${name}`] = id as string;
  }
  return refs;
}

function storedRefs({ folder }: Remote): Refs | undefined {
  const path = join(folder, 'refs.json');
  return stored.get(path, (watch) => {
    watch(path);
    const { format, refs } = JSON.parse(readTextIfExists(path) ?? '{}');
    // It is only a cache: one of another format is fetched again.
    return format === FORMAT ? refs : undefined;
  });
}

export const isCommitId = (text: string): boolean => /^[\da-f]{4,64}$/i.test(text);

/** The object that a branch, a tag or a commit id names, in the order of the remote's `ref_types`. */
export function resolveRef(remote: Remote, refs: Refs, name: string): string | undefined {
  for (const type of remote.refTypes) {
    const id = type === 'sha' ? findCommit(remote, name) : refs[`${type}/${name}`];
    if (id) return id;
  }
  return undefined;
}

const commits = new StatCache<string | undefined>(1000);

function findCommit(remote: Remote, prefix: string): string | undefined {
  if (!isCommitId(prefix)) return undefined;
  return commits.get(`${remote.folder} ${prefix}`, (watch) => {
    watch(join(remote.folder, 'refs.json'));
    try {
      return runGit(repositoryOf(remote), ['rev-parse', '--verify', `${prefix}^{commit}`])
        .toString()
        .trim();
    } catch (error) {
      if (error instanceof CommandError) return undefined;
      throw error;
    }
  });
}
