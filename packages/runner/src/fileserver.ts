import { FileServer } from '@brine/fileserver';
import { param, paramKind } from '@brine/plugin';
import { compareText, dict, type Fields, type Literal, sequenceItems, type Value } from '@brine/values';
import { type AnyRunner, defineRunner, type RunnerContext } from './context.ts';

const backend = paramKind<string, string>("'roots', the only backend", (value) =>
  (sequenceItems(value) ?? [value]).every((name) => name === 'roots') ? 'roots' : undefined,
)(null);

function askServer({ opts, log }: RunnerContext, command: string, load: Fields): Value {
  return new FileServer(opts, log).handle(command, dict(load));
}

const envs = defineRunner({
  name: 'fileserver.envs',
  doc: 'Lists the environments of the file server. With `sources`, lists its backends instead, as Salt does.',
  params: { backend, sources: param.flag(false) },
  run: (context, { sources }) =>
    sources ? ['roots'] : (askServer(context, '_file_envs', {}) as string[]).toSorted(compareText),
});

function listing(name: string, command: string, noun: string): AnyRunner {
  return defineRunner({
    name: `fileserver.${name}`,
    doc: `Lists the ${noun} that minions are served in an environment.`,
    params: { saltenv: param.text('base'), backend },
    run: (context, { saltenv }) => askServer(context, command, { saltenv }),
  });
}

/** The roots are read in place and checked at each request, so there is nothing to fetch, clear or lock. */
function needless(name: string, params: AnyRunner['params'], answer: Literal): AnyRunner {
  const doc = 'Has nothing to do: the file server sees every change to `file_roots` at once.';
  return defineRunner({ name: `fileserver.${name}`, doc, params, run: () => answer });
}

const remote = param.text(null);

export const fileserverRunners = [
  envs,
  listing('file_list', '_file_list', 'files'),
  listing('dir_list', '_dir_list', 'folders'),
  listing('empty_dir_list', '_file_list_emptydirs', 'empty folders'),
  listing('symlink_list', '_symlink_list', 'symbolic links'),
  needless('update', { backend, kwargs: param.ignoredKeywords() }, true),
  needless('clear_file_list_cache', { saltenv: param.value(null), backend }, {}),
  needless('clear_cache', { backend }, 'No cache was cleared'),
  needless('clear_lock', { backend, remote }, 'No locks were removed'),
  needless('lock', { backend, remote }, 'No locks were set'),
];
