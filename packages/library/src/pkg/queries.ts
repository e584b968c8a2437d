import { type Context, defineFunction, param } from '@brine/plugin';
import { compileGlob, Dict, str, type Value } from '@brine/values';
import { forgetInventory, inventoryOf } from './inventory.ts';
import { type ManagerOptions, switchParam, withManagerParams } from './params.ts';
import type { Versions } from './provider.ts';
import { normalizeName, providerOf, withoutProvider } from './providers.ts';
import { refreshIndexes } from './refresh.ts';
import { withoutEpoch } from './versions.ts';

const unavailable = withoutProvider;

const LISTING_PARAMS = {
  versions_as_list: switchParam(false),
  removed: switchParam(false),
  purge_desired: switchParam(false),
  kwargs: param.ignoredKeywords(),
  use_context: param.flag(true),
  attr: param.unsupported(null, 'the result gives versions only'),
};

function listing(context: Context, args: { removed: boolean; purge_desired: boolean; use_context: boolean }): Versions {
  if (!args.use_context) forgetInventory(context);
  const { installed, removed, doomed } = inventoryOf(context);
  if (args.removed) return removed;
  return args.purge_desired ? doomed : installed;
}

function versionsByName(versions: Iterable<readonly [string, readonly string[]]>, asList: boolean): Dict {
  return new Dict([...versions].map(([name, each]) => [name, asList ? [...each] : each.join()]));
}

/** Salt answers a question about one name with the bare value. */
function oneOrAll(answers: Dict): Value {
  return answers.size === 1 ? (answers.values()[0] ?? '') : answers;
}

const listPkgs = defineFunction({
  name: 'pkg.list_pkgs',
  doc: 'Gives the version of each installed package. With `removed`, lists those that left configuration files behind.',
  unavailable,
  params: LISTING_PARAMS,
  run: (context, args) => versionsByName(listing(context, args), args.versions_as_list),
});

const version = defineFunction({
  name: 'pkg.version',
  doc: 'Gives the installed version of a package, or empty text. Several names, or a pattern with `*`, give a dictionary.',
  unavailable,
  params: { names: param.rest(), ...LISTING_PARAMS },
  run(context, args) {
    const known = listing(context, args);
    const patterns = args.names.map(str);
    const names = patterns.flatMap((each) => (each.includes('*') ? [...known.keys()].filter(compileGlob(each)) : each));
    const answers = versionsByName(
      names.map((name) => [name, known.get(name) ?? []]),
      args.versions_as_list,
    );
    return patterns.some((each) => each.includes('*')) ? answers : oneOrAll(answers);
  },
});

/** For each name, the version on offer if it is newer than what is installed, and otherwise empty text. */
export function newerVersions(
  context: Context,
  names: readonly string[],
  options: ManagerOptions,
): Map<string, string> {
  const provider = providerOf(context);
  const { installed } = inventoryOf(context);
  const candidates = provider.candidates(context, names, options);
  return new Map(
    names.map((name) => {
      const key = normalizeName(context, name);
      const candidate = candidates.get(key) ?? '';
      const isCurrent = installed.get(key)?.some((each) => provider.compareVersions(each, candidate) >= 0);
      return [name, isCurrent ? '' : candidate];
    }),
  );
}

const latestVersion = defineFunction({
  name: 'pkg.latest_version',
  aliases: ['pkg.available_version'],
  doc: 'Gives the version that a package would be installed or upgraded to, or empty text if there is nothing newer. Several names give a dictionary.',
  unavailable,
  params: withManagerParams({ names: param.rest(), refresh: switchParam(true), show_installed: switchParam(false) }),
  run(context, args) {
    const names = args.names.map(str);
    if (names.length === 0) return '';
    if (args.refresh) refreshIndexes(context, args);
    const found = args.show_installed
      ? providerOf(context).candidates(context, names, args)
      : newerVersions(context, names, args);
    return oneOrAll(new Dict(names.map((name) => [name, found.get(name) ?? ''])));
  },
});

const upgradeAvailable = defineFunction({
  name: 'pkg.upgrade_available',
  doc: 'Tells whether the repositories have a newer version of a package.',
  unavailable,
  params: withManagerParams({ name: param.text(), refresh: switchParam(true) }),
  run(context, args) {
    if (args.refresh) refreshIndexes(context, args);
    return newerVersions(context, [args.name], args).get(args.name) !== '';
  },
});

const listUpgrades = defineFunction({
  name: 'pkg.list_upgrades',
  aliases: ['pkg.list_updates'],
  doc: 'Gives the new version of each package that an upgrade would bring.',
  unavailable,
  params: withManagerParams({ refresh: switchParam(true), dist_upgrade: param.flag(true) }),
  run(context, args) {
    if (args.refresh) refreshIndexes(context, args);
    return new Dict(providerOf(context).upgrades(context, args));
  },
});

const listRepoPkgs = defineFunction({
  name: 'pkg.list_repo_pkgs',
  doc: 'Gives the versions on offer, newest first, of the packages that are named or of all.',
  unavailable,
  params: withManagerParams({ args: param.rest(), byrepo: param.unsupported(false, 'use fromrepo') }),
  run: (context, args) => versionsByName(providerOf(context).available(context, args.args.map(str), args), true),
});

const refreshDb = defineFunction({
  name: 'pkg.refresh_db',
  aliases: ['pkg.clean_metadata'],
  doc: "Fetches the repositories' indexes. apt says for each whether it changed; dnf says whether there are upgrades.",
  unavailable,
  params: withManagerParams({ cache_valid_time: param.number(0), failhard: switchParam(false) }),
  run: refreshIndexes,
});

const versionCmp = defineFunction({
  name: 'pkg.version_cmp',
  doc: "Gives -1, 0 or 1 as the first version is older than, equal to or newer than the second, by the package manager's rules.",
  unavailable,
  params: { pkg1: param.text(), pkg2: param.text(), ignore_epoch: param.flag(false), kwargs: param.ignoredKeywords() },
  run(context, { pkg1, pkg2, ignore_epoch }) {
    const [a, b] = ignore_epoch ? [withoutEpoch(pkg1), withoutEpoch(pkg2)] : [pkg1, pkg2];
    return providerOf(context).compareVersions(a, b);
  },
});

const normalize = defineFunction({
  name: 'pkg.normalize_name',
  doc: "Drops the architecture from a package's name if it is the host's own.",
  unavailable,
  params: { name: param.text() },
  run: (context, { name }) => normalizeName(context, name),
});

const parseArch = defineFunction({
  name: 'pkg.parse_arch',
  doc: "Splits a package's name from its architecture.",
  unavailable,
  params: { name: param.text() },
  run: (context, { name }) => providerOf(context).splitArch(name),
});

const owner = defineFunction({
  name: 'pkg.owner',
  doc: 'Gives the package that a path belongs to, or empty text. Several paths give a dictionary.',
  unavailable,
  params: { paths: param.rest(), kwargs: param.ignoredKeywords() },
  run(context, { paths }) {
    if (paths.length === 0) return '';
    return oneOrAll(new Dict(paths.map((path) => [path, providerOf(context).owner(context, str(path))])));
  },
});

function filesByPackage(context: Context, packages: Value[]): [string, string[]][] {
  const names = packages.length > 0 ? packages.map(str) : [...inventoryOf(context).installed.keys()];
  return names.map((name) => [name, providerOf(context).files(context, name)]);
}

const fileList = defineFunction({
  name: 'pkg.file_list',
  doc: 'Lists the paths that belong to these packages, or to any.',
  unavailable,
  params: { packages: param.rest(), kwargs: param.ignoredKeywords() },
  run(context, { packages }) {
    const files = new Set(filesByPackage(context, packages).flatMap(([, paths]) => paths));
    return { errors: [], files: [...files].sort() };
  },
});

const fileDict = defineFunction({
  name: 'pkg.file_dict',
  doc: 'Lists the paths of each of these packages, or of every one.',
  unavailable,
  params: { packages: param.rest(), kwargs: param.ignoredKeywords() },
  run: (context, { packages }) => ({ errors: [], packages: new Dict(filesByPackage(context, packages)) }),
});

export const queryFunctions = [
  fileDict,
  fileList,
  latestVersion,
  listPkgs,
  listRepoPkgs,
  listUpgrades,
  normalize,
  owner,
  parseArch,
  refreshDb,
  upgradeAvailable,
  version,
  versionCmp,
];
