import { type Context, defineState, failed, type Outcome, param, succeeded } from '@brine/plugin';
import { compareText, Dict, dict, truthy } from '@brine/values';
import { guarded, type Step } from '../../file/define.ts';
import { causeOf, isExpected } from '../../file/errors.ts';
import { PackageError } from '../errors.ts';
import { installPackages } from '../install.ts';
import { inventoryOf } from '../inventory.ts';
import { type ManagerOptions, switchParam, withManagerParams } from '../params.ts';
import { withoutProvider } from '../providers.ts';
import { newerVersions } from '../queries.ts';
import { refresherFor } from '../refresh.ts';
import { isEmptyList, wantedPackages } from '../targets.ts';
import { aggregate, reporting } from './shared.ts';

/** Comments count packages instead of naming them when there are more than this. */
const MOST_NAMED = 10;

const listed = (names: Iterable<string>): string => [...names].sort(compareText).join(', ');

export const latest = defineState({
  name: 'pkg.latest',
  doc: 'Keeps `name` or the list `pkgs` installed at the newest version that the repositories offer.',
  unavailable: withoutProvider,
  params: {
    ...withManagerParams({
      name: param.text(),
      refresh: switchParam(null),
      fromrepo: param.text(null),
      skip_verify: param.flag(false),
      pkgs: param.value(null),
      // Only Gentoo uses it.
      watch_flags: param.flag(true),
    }),
    sources: param.value(null),
  },
  plan(context, args) {
    if (truthy(args.sources)) return failed('The "sources" parameter is not supported.');
    if (isEmptyList(args.pkgs)) return succeeded('No packages to install provided');
    return guarded(() => {
      const names = [...wantedPackages(context, args).keys()];
      const newer = reporting('checking the newest available version of package(s)', () => {
        refresherFor(context, args)();
        return newerVersions(context, names, args);
      });
      return newer instanceof Map ? planUpdate(context, newer, { ...args, saltenv: context.saltenv }) : newer;
    });
  },
  onWatch: (context, args): Step => latest.plan(context, args),
  aggregate,
});

function planUpdate(context: Context, newer: Map<string, string>, options: ManagerOptions): Step {
  const versionOf = (name: string): string => inventoryOf(context).installed.get(name)?.join() ?? '';
  const targets = new Map([...newer].filter(([, version]) => version !== ''));
  const current = [...newer.keys()].filter((name) => !targets.has(name));
  const unknown = current.filter((name) => !versionOf(name));
  if (unknown.length > 0) return failed(unknown.map((name) => `No information found for '${name}'.`).join(' '));
  if (targets.size === 0) return succeeded(describeCurrent(current));
  const lines = [`The following packages would be installed/upgraded: ${listed(targets.keys())}`];
  const versioned = current.map((name) => `${name} (${versionOf(name)})`);
  if (current.length > MOST_NAMED) lines.push(`${current.length} packages are already up-to-date`);
  else if (current.length > 0) lines.push(`The following packages are already up-to-date: ${listed(versioned)}`);
  return {
    comment: lines.join('\n'),
    changes: new Dict([...targets].map(([name, version]) => [name, dict({ new: version, old: versionOf(name) })])),
    apply: () => update(context, targets, current, options),
  };
}

function describeCurrent(names: string[]): string {
  if (names.length > MOST_NAMED) return `All ${names.length} packages are up-to-date.`;
  return names.length > 1
    ? `All packages are up-to-date (${listed(names)}).`
    : `Package ${names[0]} is already up-to-date`;
}

function update(context: Context, targets: Map<string, string>, current: string[], options: ManagerOptions): Outcome {
  const wanted = new Map([...targets.keys()].map((name) => [name, null]));
  let changes: Dict;
  try {
    changes = installPackages(context, { wanted, fromFiles: false, reinstall: false, refresh() {} }, options);
  } catch (error) {
    if (!isExpected(error)) throw error;
    const comment = `An error was encountered while installing package(s): ${causeOf(error)}`;
    return failed(comment, error instanceof PackageError ? error.changes : undefined);
  }
  const { installed } = inventoryOf(context);
  const done = [...targets].flatMap(([name, version]) => (installed.get(name)?.includes(version) ? name : []));
  const undone = [...targets.keys()].filter((name) => !done.includes(name));
  const sentences = [
    undone.length > 0 && `The following packages failed to update: ${listed(undone)}`,
    done.length > 0 && `The following packages were successfully installed/upgraded: ${listed(done)}`,
    current.length > MOST_NAMED
      ? `${current.length} packages were already up-to-date `
      : current.length > 0 && `The following packages were already up-to-date: ${listed(current)}`,
  ];
  if (changes.size === 0) sentences[0] = describeStuck(undone);
  return { result: undone.length === 0, comment: sentences.filter(Boolean).join(' '), changes };
}

function describeStuck(names: string[]): string {
  if (names.length === 1) return `Package ${names[0]} failed to update.`;
  if (names.length > MOST_NAMED)
    return `${names.length} targeted packages failed to update. See debug log for details.`;
  return `The following targeted packages failed to update. See debug log for details: (${listed(names)}).`;
}
