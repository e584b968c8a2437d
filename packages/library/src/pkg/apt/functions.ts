// The functions that only apt has.
import { readFileSync, rmSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { CommandError, type Context, defineFunction, InvocationError, param } from '@brine/plugin';
import { Dict, dict, dictAt, listAt, str, textsAt, truthy, type Value } from '@brine/values';
import { loadYaml } from '@brine/yaml';
import { fetchSource } from '../../file/source/index.ts';
import { complaintOf, operand, toolOutput } from '../../service/tools.ts';
import { PackageError } from '../errors.ts';
import { watchingPackages } from '../inventory.ts';
import { commaListParam } from '../params.ts';
import { packageProviders } from '../providers.ts';
import { refreshIndexes } from '../refresh.ts';
import { parseParagraphs, parseSelections, readSelections, select } from './dpkg.ts';
import * as keys from './keys.ts';
import { apt } from './provider.ts';
import { runApt } from './run.ts';

const unavailable = packageProviders.unless(apt);

const autoremove = defineFunction({
  name: 'pkg.autoremove',
  doc: 'Removes the packages that were installed only for others that have gone; with `list_only`, just names them.',
  unavailable,
  params: { list_only: param.flag(false), purge: param.flag(false) },
  run(context, { list_only, purge }) {
    const words = ['apt-get', list_only ? '--just-print' : '-y', ...(purge ? ['--purge'] : []), 'autoremove'];
    const { outcome, changes } = watchingPackages(context, () => runApt(context, words, {}, { scoped: !list_only }));
    if (outcome.status !== 0) {
      throw new PackageError('Problem encountered removing package(s)', changes, { errors: [complaintOf(outcome)] });
    }
    return list_only ? [...(outcome.stdout.match(/(?<=^(Remv|Purg) )\S+/gm) ?? [])].sort() : changes;
  },
});

function byState(selections: [name: string, state: string][]): Dict {
  const names = new Dict();
  for (const [name, state] of selections) names.set(state, [...(listAt(names, state) ?? []), name]);
  return names;
}

const getSelections = defineFunction({
  name: 'pkg.get_selections',
  doc: "Lists packages by dpkg's selection: `install`, `hold`, `deinstall` or `purge`.",
  unavailable,
  params: { pattern: param.text(null), state: param.text(null) },
  run(context, { pattern, state }) {
    const all = byState(readSelections(context, pattern || '*'));
    return state ? new Dict([[state, all.get(state) ?? []]]) : all;
  },
});

function wantedSelections(context: Context, args: { path: string | null; selection: Value; saltenv: string }): Dict {
  if (args.path && truthy(args.selection)) {
    const names = "The 'selection' and 'path' arguments to pkg.set_selections";
    throw new InvocationError(`${names} are mutually exclusive, and cannot be specified together`);
  }
  const file = args.path && fetchSource(context, args.path, args);
  if (file) return byState(parseSelections(readFileSync(file, 'utf8')));
  if (args.path) throw new CommandError(`${args.path} does not exist`);
  const given = typeof args.selection === 'string' ? loadYaml(args.selection) : args.selection;
  if (given !== null && !(given instanceof Dict)) throw new InvocationError('selection must be a dictionary of lists');
  return given ?? new Dict();
}

const setSelections = defineFunction({
  name: 'pkg.set_selections',
  doc: "Sets dpkg's selections from a file, or from a dictionary as `pkg.get_selections` gives. `clear` first selects every other package for removal.",
  unavailable,
  params: {
    path: param.text(null),
    selection: param.value(null),
    clear: param.flag(false),
    saltenv: param.text('base'),
  },
  run(context, args) {
    const wanted = wantedSelections(context, args);
    const states = wanted.keys().map(str);
    const invalid = states.filter((state) => !['install', 'hold', 'deinstall', 'purge'].includes(state));
    if (invalid.length > 0) throw new InvocationError(`Invalid state(s): ${invalid.join(', ')}`);
    const changes = new Dict();
    if (wanted.size === 0 || truthy(context.opts.get('test'))) return changes;
    if (args.clear) toolOutput(context, ['dpkg', '--clear-selections']);
    const current = new Map(readSelections(context));
    for (const state of states) {
      const names = textsAt(wanted, state).filter((name) => current.get(name) !== state);
      select(context, names, state);
      for (const name of names) changes.set(name, dict({ old: current.get(name) ?? null, new: state }));
    }
    return changes;
  },
});

const show = defineFunction({
  name: 'pkg.show',
  doc: 'Gives the index entries of packages, by name and version. `filter` keeps only some fields.',
  unavailable,
  params: { names: param.rest(), refresh: param.flag(false), filter: commaListParam([]) },
  run(context, { names, refresh, filter }) {
    if (refresh) refreshIndexes(context, {});
    const { stdout } = runApt(context, ['apt-cache', 'show', ...names.map(str).map(operand)], {});
    const isKept = (key: string): boolean =>
      key !== 'Package' &&
      key !== 'Version' &&
      (filter.length === 0 || filter.some((each) => each.toLowerCase() === key.toLowerCase()));
    const shown = new Dict();
    for (const fields of parseParagraphs(stdout)) {
      const [name, version] = [fields.get('Package'), fields.get('Version')];
      const kept = new Dict([...fields].filter(([key]) => isKept(key)));
      if (name && version) shown.set(name, (dictAt(shown, name) ?? new Dict()).set(version, kept));
    }
    return shown;
  },
});

const KEYRING_PARAMS = { aptkey: param.flag(true), keydir: param.text(null) };

/** The folder of keyrings to work in, or undefined to go through apt-key. */
function folderOf({ aptkey, keydir }: { aptkey: boolean; keydir: string | null }): string | undefined {
  return aptkey && keys.canUseAptKey() ? undefined : keydir || keys.KEYRINGS;
}

const getRepoKeys = defineFunction({
  name: 'pkg.get_repo_keys',
  doc: 'Describes the keys that apt trusts for every source or, with `aptkey=False`, those in `keydir`.',
  unavailable,
  params: KEYRING_PARAMS,
  run: (context, args) => keys.readKeys(context, keys.keyFiles(folderOf(args))),
});

const addRepoKey = defineFunction({
  name: 'pkg.add_repo_key',
  doc: 'Adds a key from a file, from text or from a key server: through apt-key, or with `aptkey=False` as `keyfile` in `keydir`.',
  unavailable,
  params: {
    ...{ path: param.text(null), text: param.text(null), keyserver: param.text(null), keyid: param.text(null) },
    ...{ saltenv: param.text('base'), ...KEYRING_PARAMS, keyfile: param.text(null) },
  },
  run(context, args) {
    const { path, text, keyserver, keyid } = args;
    const folder = folderOf(args);
    if (keyid && keys.holdsKey(context, keys.keyFiles(folder), keyid)) return true;
    const keyfile = args.keyfile ?? (path && basename(path));
    if (folder && !keyfile) throw new InvocationError('Without apt-key, keyfile must name the file for the key');
    let key: Buffer;
    if (path) key = keys.fetchKey(context, path, args.saltenv);
    else if (text) key = Buffer.from(text);
    else if (keyserver && keyid) key = keys.receiveKeys(context, keyserver, [keyid]);
    else throw new InvocationError('One of path, text, or keyserver with keyid must be specified');
    if (folder && keyfile) keys.writeKeyring(resolve(folder, keyfile), key);
    else keys.addWithAptKey(context, key);
    return true;
  },
});

const delRepoKey = defineFunction({
  name: 'pkg.del_repo_key',
  doc: 'Removes the key `keyid`, or with `keyid_ppa` the key of the PPA `name`. With `aptkey=False`, deletes the file in `keydir` that holds it.',
  unavailable,
  params: {
    ...{ name: param.text(null), ...KEYRING_PARAMS, kwargs: param.ignoredKeywords() },
    ...{ keyid: param.text(null), keyid_ppa: param.flag(false) },
  },
  run(context, args) {
    const ppa = /^ppa:(.+)/.exec(args.name ?? '')?.[1];
    if (args.keyid_ppa && !ppa) throw new InvocationError('keyid_ppa requires that a PPA be passed');
    const keyid = args.keyid_ppa && ppa ? keys.ppaFingerprint(context, ppa).slice(-8) : args.keyid;
    if (!keyid) throw new InvocationError('keyid or keyid_ppa and PPA name must be passed');
    const folder = folderOf(args);
    if (!folder) {
      toolOutput(context, ['apt-key', 'del', operand(keyid)]);
      return keyid;
    }
    const file = keys.keyFiles(folder).find((each) => keys.holdsKey(context, [each], keyid));
    if (file) rmSync(file);
    return file ? keyid : false;
  },
});

export const aptFunctions = [addRepoKey, autoremove, delRepoKey, getRepoKeys, getSelections, setSelections, show];
