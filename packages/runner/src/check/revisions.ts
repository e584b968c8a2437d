import { existsSync, lstatSync, mkdirSync, realpathSync, rmSync, type Stats, symlinkSync } from 'node:fs';
import { dirname, isAbsolute, join, relative } from 'node:path';
import { runGit } from '@brine/fileserver';
import { errorMessage, isInside, statIfExists } from '@brine/host';
import { CommandError, InvocationError } from '@brine/plugin';
import { Dict, deepCopy, dictAt, listAt, mapTexts, textsAt, type Value } from '@brine/values';

const ROOTS = ['file_roots', 'pillar_roots'];
/** The sources of `ext_pillar` whose settings name files on the master. */
const WITH_PATHS: readonly Value[] = ['file_tree', 'stack'];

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
  linkIgnored(repository, into);
  const moved = (root: string): string =>
    isInside(repository, real(root)) && workTreeOf(real(root)) === repository
      ? join(into, relative(repository, real(root)))
      : root;
  const changed = opts.copy();
  for (const key of ROOTS) {
    const setting = dictAt(opts, key) ?? new Dict();
    changed.set(key, new Dict(setting.keys().map((saltenv) => [saltenv, textsAt(setting, saltenv).map(moved)])));
  }
  const movedIfPath = (text: string | Uint8Array): Value =>
    typeof text === 'string' && isAbsolute(text) ? moved(text) : text;
  const sources = listAt(opts, 'ext_pillar')?.map((entry) => deepCopy(entry));
  for (const entry of sources?.filter((each) => each instanceof Dict) ?? []) {
    for (const [name, setting] of entry) if (WITH_PATHS.includes(name)) entry.set(name, mapTexts(setting, movedIfPath));
  }
  return sources ? changed.set('ext_pillar', sources) : changed;
}

/** A checkout leaves in place what git ignores, such as a pillar of secrets or the clone of a formula. */
function linkIgnored(repository: string, into: string): void {
  const listing = ['ls-files', '--others', '--ignored', '--exclude-standard', '--directory', '-z'];
  const args = ['-C', repository, `--work-tree=${repository}`, ...listing];
  const ignored = runGit(join(repository, '.git'), args, { config: ['core.fsmonitor=false'] }).toString();
  for (const path of ignored.split('\0')) {
    const steps = path.split('/').filter(Boolean);
    const entries = steps.map((_, at) => lstatIfReachable(join(into, ...steps.slice(0, at + 1))));
    // What the revision has stands, and nothing is written through a link.
    if (steps.length === 0 || entries.at(-1) || entries.some((entry) => entry && !entry.isDirectory())) continue;
    const link = join(into, ...steps);
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(join(repository, ...steps), link);
  }
}

function lstatIfReachable(path: string): Stats | undefined {
  return statIfExists(dirname(path))?.isDirectory() ? lstatSync(path, { throwIfNoEntry: false }) : undefined;
}
