import { which } from '@brine/host';
import { CommandError, defineFunction, param } from '@brine/plugin';
import { Dict, dictAt, parseJson } from '@brine/values';
import { runProgramAs } from '../cmd/run-as.ts';
import { isDirectory } from '../file/paths.ts';
import { environmentParam, optionWords, type Report, reportOf } from './shared.ts';

export function npmUnavailable(): string | undefined {
  return which('npm')
    ? undefined
    : 'npm execution module could not be loaded because the npm binary could not be located';
}

export interface NpmPlace {
  /** Without it, packages are global. */
  readonly dir?: string | null;
  readonly runas: string | null;
  readonly env?: Record<string, string> | null;
  readonly registry?: string | null;
}

function runNpm({ dir, runas, env, registry }: NpmPlace, ...args: string[]): Report {
  if (dir && !isDirectory(dir)) throw new CommandError(`Specified cwd '${dir}' either not absolute or does not exist`);
  // A registry's URL may hold a password.
  const variables = { npm_config_update_notifier: 'false', ...env, ...(registry && { npm_config_registry: registry }) };
  return reportOf(runProgramAs(which('npm') ?? 'npm', args, { cwd: dir ?? undefined, user: runas, env: variables }));
}

function changePackages(place: NpmPlace, words: readonly string[], packages: readonly string[]): Report {
  return runNpm(place, ...words, ...(place.dir ? [] : ['--global']), '--', ...packages);
}

/** Scripts and dry runs print lines of their own before the object. */
function objectIn(output: string): Dict | undefined {
  const start = [...output.matchAll(/^\{/gm)].at(-1)?.index;
  const value = start === undefined ? undefined : parseJson(output.slice(start), 'the output of npm');
  return value instanceof Dict ? value : undefined;
}

/** What npm knows of each installed package, or of those that match `pattern`. */
export function listPackages(place: NpmPlace, depth: number | null, pattern?: string | null): Dict {
  const words = ['list', '--json', '--loglevel=error', ...(depth === null ? [] : [`--depth=${depth}`])];
  const { stdout, stderr } = changePackages(place, words, pattern ? [pattern] : []);
  // It also fails for a tree that merely lacks something, and for a global folder that is not there yet.
  const tree = objectIn(stdout);
  const code = dictAt(tree ?? new Dict(), 'error')?.get('code');
  if (!tree || (code !== undefined && code !== 'ELSPROBLEMS' && code !== 'ENOENT')) throw new CommandError(stderr);
  return dictAt(tree, 'dependencies') ?? new Dict();
}

/** Gives npm's summary. Its own `--silent` would hide that, and the cause of a failure too. */
export function installPackages(place: NpmPlace, packages: readonly string[], silent: boolean, dryRun = false): Dict {
  const words = ['install', '--json', ...optionWords({ loglevel: silent && 'error', 'dry-run': dryRun })];
  const { retcode, stdout, stderr } = changePackages(place, words, packages);
  if (retcode !== 0) throw new CommandError(stderr || stdout);
  return objectIn(stdout) ?? new Dict();
}

export function uninstallPackage(place: NpmPlace, name: string): Report {
  return changePackages(place, ['uninstall'], [name]);
}

const text = param.text(null);
const [dir, runas, env] = [text, text, environmentParam(null)];

export const npmFunctions = [
  defineFunction({
    name: 'npm.install',
    doc: "Installs packages globally or in `dir`; with none named, that folder's dependencies. Gives npm's summary.",
    params: {
      pkg: text,
      pkgs: param.texts(null),
      dir,
      runas,
      registry: text,
      env,
      dry_run: param.flag(false),
      silent: param.flag(true),
    },
    unavailable: npmUnavailable,
    run: (_, args) => installPackages(args, args.pkg ? [args.pkg] : (args.pkgs ?? []), args.silent, args.dry_run),
  }),
  defineFunction({
    name: 'npm.uninstall',
    doc: 'Removes a package, globally or from `dir`, and tells whether that worked.',
    params: { pkg: param.text(), dir, runas, env },
    unavailable: npmUnavailable,
    run(context, args) {
      const { retcode, stderr } = uninstallPackage(args, args.pkg);
      if (retcode !== 0) context.log.error(stderr);
      return retcode === 0;
    },
  }),
  defineFunction({
    name: 'npm.list',
    doc: 'Describes the packages that are installed globally or in `dir`.',
    params: { pkg: text, dir, runas, env, depth: param.integer(null) },
    unavailable: npmUnavailable,
    run: (_, args) => listPackages(args, args.depth, args.pkg),
  }),
  defineFunction({
    name: 'npm.cache_path',
    doc: "Gives the folder of npm's cache.",
    params: { runas, env },
    unavailable: npmUnavailable,
    run(_, args) {
      const { stdout, stderr } = runNpm(args, 'config', 'get', 'cache');
      return stdout || stderr;
    },
  }),
  defineFunction({
    name: 'npm.cache_clean',
    doc: "Empties npm's cache, which npm does only with `force`, and tells whether that worked.",
    params: { path: text, runas, env, force: param.flag(false) },
    unavailable: npmUnavailable,
    run: (_, args) =>
      runNpm(args, 'cache', 'clean', ...optionWords({ force: args.force }), '--', ...(args.path ? [args.path] : []))
        .retcode === 0,
  }),
];
