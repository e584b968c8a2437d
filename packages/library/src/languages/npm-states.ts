import { resolve } from 'node:path';
import { defineState, failed, type Outcome, param, succeeded } from '@brine/plugin';
import { Dict, dictAt, str, textAt, truthy } from '@brine/values';
import { guarded } from '../file/define.ts';
import { attempt } from '../file/errors.ts';
import { redactUrl } from '../file/source/index.ts';
import { installPackages, listPackages, type NpmPlace, npmUnavailable, uninstallPackage } from './npm.ts';
import { environmentParam, RESULT_ORDER } from './shared.ts';

const name = param.text();
const text = param.text(null);
const traits = { resultOrder: RESULT_ORDER, unavailable: npmUnavailable };

/** The `name@version` that satisfies a name, a name with a version or range, a tarball's path or a URL. */
function satisfier(place: NpmPlace, packages: Dict, wanted: string): string | undefined {
  const field = (name: string, key: string): string | undefined => textAt(dictAt(packages, name) ?? new Dict(), key);
  const [, named, range] = /^((?:@[^/@]+\/)?[^/@:]+)(?:@([^/:]+))?$/.exec(wanted) ?? [];
  const cameFromThere = (name: string): boolean => {
    const origin = field(name, 'resolved') ?? '';
    // Older versions of npm give a path from the package's folder, and newer ones an absolute path.
    if (origin.startsWith('file:')) return resolve(place.dir ?? '/', origin.slice('file:'.length)) === resolve(wanted);
    return origin === wanted || (!wanted.includes('#') && origin.startsWith(`${wanted}#`));
  };
  const name = named ?? packages.keys().map(str).find(cameFromThere);
  const version = name && field(name, 'version');
  if (!name || !version) return undefined;
  const fits = !range || range === version || (/^[^a-z]/i.test(range) && listPackages(place, 0, wanted).has(name));
  return fits ? `${name}@${version}` : undefined;
}

const installed = defineState({
  name: 'npm.installed',
  doc: 'Ensures that npm packages are installed, globally or in `dir`.',
  params: {
    name,
    pkgs: param.texts(null),
    dir: text,
    user: text,
    force_reinstall: param.flag(false),
    registry: text,
    env: environmentParam(null),
  },
  ...traits,
  plan: (_, args) =>
    guarded(() => {
      const place = { ...args, runas: args.user };
      const wanted = args.pkgs?.length ? args.pkgs : [args.name];
      const packages = attempt(`Error looking up '${redactUrl(args.name)}'`, () => listPackages(place, 0));
      const found = wanted.map((each) => (args.force_reinstall ? undefined : satisfier(place, packages, each)));
      const missing = wanted.filter((_, index) => !found[index]);
      const [all, absent] = [wanted, missing].map((list) => list.map(redactUrl).join(', '));
      const satisfied = `Package(s) '${all}' satisfied by ${found.filter(Boolean).join(', ')}`;
      if (missing.length === 0) return succeeded(satisfied);
      const changes = { old: [], new: missing.map(redactUrl) };
      return {
        comment: `NPM package(s) '${absent}' are set to be installed${found.some(Boolean) ? `. ${satisfied}` : ''}`,
        changes,
        apply() {
          attempt(`Error installing '${all}'`, () => installPackages(place, missing, true));
          return succeeded(`Package(s) '${absent}' successfully installed`, changes);
        },
      };
    }),
});

const removed = defineState({
  name: 'npm.removed',
  doc: 'Ensures that an npm package is not installed, globally or in `dir`.',
  params: { name, dir: text, user: text },
  ...traits,
  plan: (_, { name, dir, user }) =>
    guarded(() => {
      const place = { dir, runas: user };
      if (!listPackages(place, 0).has(name)) return succeeded(`Package '${name}' is not installed`);
      return {
        comment: `Package '${name}' is set to be removed`,
        apply() {
          const { retcode, stderr } = uninstallPackage(place, name);
          if (retcode !== 0) return failed(`Error removing package '${name}': ${stderr}`);
          return succeeded(`Package '${name}' was successfully removed`, new Dict().set(name, 'Removed'));
        },
      };
    }, `Error uninstalling '${name}': `),
});

const reportsChange = (summary: Dict): boolean =>
  ['added', 'removed', 'changed'].some((key) => truthy(summary.get(key)));

const bootstrap = defineState({
  name: 'npm.bootstrap',
  doc: "Ensures that the dependencies in a folder's package.json are installed.",
  params: { name, user: text, silent: param.flag(true) },
  ...traits,
  plan: (context, { name, user, silent }) =>
    guarded(() => {
      const install = (dryRun: boolean): Dict => installPackages({ dir: name, runas: user }, [], silent, dryRun);
      const apply = (): Outcome =>
        reportsChange(install(false))
          ? succeeded('Directory was successfully bootstrapped', new Dict().set(name, 'Bootstrapped'))
          : succeeded('Directory is already bootstrapped');
      // Asking npm costs as much as letting it work, so only a dry run asks.
      const foreseen = context.test ? install(true) : undefined;
      if (foreseen && !reportsChange(foreseen)) return succeeded(`${name} is already bootstrapped`);
      return { comment: `${name} is set to be bootstrapped`, changes: { old: [], new: foreseen }, apply };
    }, `Error Bootstrapping '${name}': `),
});

export const npmStates = [installed, removed, bootstrap];
