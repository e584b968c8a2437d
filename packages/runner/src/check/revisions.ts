import { existsSync, mkdirSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { runGit } from '@brine/fileserver';
import { errorMessage, isInside } from '@brine/host';
import { CommandError, InvocationError } from '@brine/plugin';
import { Dict, dictAt, textsAt } from '@brine/values';

const ROOTS = ['file_roots', 'pillar_roots'];

function workTreeOf(folder: string): string | undefined {
  for (let path = folder; ; path = dirname(path)) {
    if (existsSync(join(path, '.git'))) return path;
    if (path === dirname(path)) return undefined;
  }
}

const real = (path: string): string => (existsSync(path) ? realpathSync(path) : path);

/** The work tree that the revisions belong to: `given`, or else the one that holds the first root that is in any. */
export function findRepository(opts: Dict, given: string | null): string {
  const roots = ROOTS.flatMap((key) => {
    const setting = dictAt(opts, key) ?? new Dict();
    return setting.keys().flatMap((saltenv) => textsAt(setting, saltenv).map(real));
  });
  const found = (given === null ? roots : [real(given)]).map(workTreeOf).find(Boolean);
  if (found && roots.some((root) => isInside(found, root))) return found;
  throw new InvocationError(`No folder of file_roots or pillar_roots is in ${given ?? 'a git work tree'}`);
}

/** The options, with each root in the repository moved to a copy of the revision, which is made in the new folder `into`. */
export function atRevision(opts: Dict, repository: string, revision: string, into: string): Dict {
  const git = (args: string[]): string =>
    runGit(join(repository, '.git'), [`--work-tree=${into}`, ...args], {
      // The repository's own index stays as it is, and none of its hooks runs.
      env: { GIT_INDEX_FILE: `${into}.index` },
      config: [
        'core.hooksPath=/dev/null',
        'core.fsmonitor=false',
        'core.sparseCheckout=false',
        'core.splitIndex=false',
      ],
    }).toString();
  mkdirSync(into);
  try {
    git(['read-tree', git(['rev-parse', '--verify', '--end-of-options', `${revision}^{tree}`]).trim()]);
  } catch (error) {
    throw new CommandError(`${revision} is not a revision of ${repository}: ${errorMessage(error)}`);
  }
  git(['checkout-index', '--all']);
  for (const entry of git(['ls-files', '--stage', '-z']).split('\0')) {
    const submodule = /^160000 [^\t]*\t(.*)/s.exec(entry)?.[1];
    if (submodule === undefined) continue;
    rmSync(join(into, submodule), { recursive: true, force: true });
    symlinkSync(join(repository, submodule), join(into, submodule));
  }
  const moved = (root: string): string =>
    isInside(repository, real(root)) && workTreeOf(real(root)) === repository
      ? join(into, relative(repository, real(root)))
      : root;
  const changed = opts.copy();
  for (const key of ROOTS) {
    const setting = dictAt(opts, key) ?? new Dict();
    changed.set(key, new Dict(setting.keys().map((saltenv) => [saltenv, textsAt(setting, saltenv).map(moved)])));
  }
  return changed;
}
