import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { backendNames, configuredRemotes, FileServer, gitFolder, removeCopy } from '@brine/fileserver';
import { listDirIfExists } from '@brine/host';
import { InvocationError, param } from '@brine/plugin';
import { compareText, type Dict, dict, type Fields, type Literal, type Value } from '@brine/values';
import { type AnyRunner, defineRunner, type RunnerContext } from './context.ts';
import { changeLocks, fetchNow, isFetched } from './git.ts';

const backend = param.texts(null);
const remote = param.text(null);

/** The master's options with only these backends. A name after a `-` is left out of those configured. */
function narrowed({ opts }: RunnerContext, wanted: string[] | null): Dict {
  const names = (wanted ?? []).flatMap((text) => text.split(',')).map((name) => name.replace(/\bgit$/, 'gitfs'));
  const unknown = names.find((name) => !/^-?(?:roots|gitfs)$/.test(name));
  if (unknown !== undefined) throw new InvocationError(`There is no backend '${unknown}': Brine has roots and gitfs`);
  const named = names.filter((name) => !name.startsWith('-'));
  const kept = (name: string): boolean => (named.length > 0 ? named.includes(name) : !names.includes(`-${name}`));
  return opts.copy().set('fileserver_backend', backendNames(opts).filter(kept));
}

function askServer(context: RunnerContext, wanted: string[] | null, command: string, load: Fields): Value {
  return new FileServer(narrowed(context, wanted), context.log).handle(command, dict(load));
}

const envs = defineRunner({
  name: 'fileserver.envs',
  doc: 'Lists the environments of the file server. With `sources`, lists its backends instead, as Salt does.',
  params: { backend, sources: param.flag(false) },
  run: (context, args) =>
    args.sources
      ? backendNames(narrowed(context, args.backend)).sort(compareText)
      : askServer(context, args.backend, '_file_envs', {}),
});

function listing(name: string, command: string, noun: string): AnyRunner {
  return defineRunner({
    name: `fileserver.${name}`,
    doc: `Lists the ${noun} that minions are served in an environment.`,
    params: { saltenv: param.text('base'), backend },
    run: (context, args) => askServer(context, args.backend, command, { saltenv: args.saltenv }),
  });
}

const update = defineRunner({
  name: 'fileserver.update',
  doc: 'Fetches the gitfs remotes now, or those whose URL or name is in `remotes`. False if one could not be fetched. A change to `file_roots` needs no update.',
  params: { backend, kwargs: param.ignoredKeywords(), remotes: param.texts(null) },
  run(context, args) {
    const all = configuredRemotes(narrowed(context, args.backend), 'gitfs');
    const chosen = args.remotes
      ?.flatMap((text) => text.split(','))
      .flatMap((wanted) => {
        const found = all.filter(({ id, name }) => wanted === id || wanted === name);
        if (found.length === 0) throw new InvocationError('A name in remotes is not that of any gitfs remote');
        return found;
      });
    return [...fetchNow(context, chosen ?? all).values()].every(isFetched);
  },
});

const clearFileLists = defineRunner({
  name: 'fileserver.clear_file_list_cache',
  doc: 'Has nothing to do: a listing is never older than its files.',
  params: { saltenv: param.value(null), backend },
  run: () => ({}),
});

const clearCache = defineRunner({
  name: 'fileserver.clear_cache',
  doc: 'Removes the copies of the gitfs remotes. They are fetched again when a file is next wanted.',
  params: { backend },
  run(context, args): Literal {
    const opts = narrowed(context, args.backend);
    if (!backendNames(opts).includes('gitfs')) return 'No cache was cleared';
    const [top, remotes] = [gitFolder(opts, 'gitfs'), configuredRemotes(opts, 'gitfs')];
    const stored = listDirIfExists(join(top, 'remotes')).map((name) => join(top, 'remotes', name));
    const unused = stored.filter((path) => !remotes.some(({ folder }) => folder === path));
    for (const path of [join(top, 'revisions'), ...unused]) rmSync(path, { recursive: true, force: true });
    const locked = remotes.filter((each) => !removeCopy(each));
    if (locked.length === 0) return { cleared: ['The gitfs fileserver cache was successfully cleared'] };
    context.flagProblem();
    return { errors: locked.map(({ id }) => `The gitfs remote '${id}' is locked`) };
  },
});

function locking(name: string, change: 'set' | 'clear', doc: string): AnyRunner {
  return defineRunner({
    name: `fileserver.${name}`,
    doc,
    params: { backend, remote },
    run: (context, args) =>
      changeLocks(change, configuredRemotes(narrowed(context, args.backend), 'gitfs'), args.remote),
  });
}

export const fileserverRunners = [
  envs,
  listing('file_list', '_file_list', 'files'),
  listing('dir_list', '_dir_list', 'folders'),
  listing('empty_dir_list', '_file_list_emptydirs', 'empty folders'),
  listing('symlink_list', '_symlink_list', 'symbolic links'),
  update,
  clearFileLists,
  clearCache,
  locking('clear_lock', 'clear', 'Lets the gitfs remotes be fetched again, or those whose URL fits the glob `remote`.'),
  locking(
    'lock',
    'set',
    'Stops fetching the gitfs remotes, or those whose URL fits the glob `remote`, until `fileserver.clear_lock`.',
  ),
];
