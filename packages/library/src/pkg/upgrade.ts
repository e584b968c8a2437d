import { type Args, type Context, defineFunction, param, paramKind } from '@brine/plugin';
import type { Dict } from '@brine/values';
import { inOrder } from '../cmd/params.ts';
import { PackageError } from './errors.ts';
import { watchingPackages } from './inventory.ts';
import { isTrue, type ManagerOptions, withManagerParams } from './params.ts';
import { providerOf, withoutProvider } from './providers.ts';
import { refreshIndexes } from './refresh.ts';
import { wantedPackages } from './targets.ts';

/** Upgrades these packages, or all, and gives the changes. */
export function upgradePackages(context: Context, names: readonly string[], options: ManagerOptions): Dict {
  const { outcome, changes } = watchingPackages(context, () => providerOf(context).upgrade(context, names, options));
  const { status: retcode, ...output } = outcome;
  if (retcode === 0) return changes;
  throw new PackageError('Problem encountered upgrading packages', changes, { result: { retcode, ...output } });
}

/** Salt's first argument is `refresh` with apt and `name` with dnf. A name taken for a flag would upgrade everything. */
const refreshParam = paramKind<boolean, boolean>('True or False (pass a package as name=NAME)', (value) =>
  typeof value === 'string' && !/^(true|false)$/i.test(value) ? undefined : isTrue(value),
)(true);

const PARAMS = {
  ...withManagerParams({ refresh: refreshParam, dist_upgrade: param.flag(false) }),
  name: param.text(null),
  pkgs: param.value(null),
};

function run(context: Context, args: Args<typeof PARAMS>): Dict {
  const names = [...wantedPackages(context, args).keys()];
  if (args.refresh) refreshIndexes(context, args);
  return upgradePackages(context, names, args);
}

export const upgrade = defineFunction({
  name: 'pkg.upgrade',
  doc: 'Upgrades every package, or only `name` or the list `pkgs`, and gives the old and new version of each that changed.',
  unavailable: withoutProvider,
  params: PARAMS,
  run,
});

export const update = defineFunction({
  name: 'pkg.update',
  doc: 'As `pkg.upgrade`, with the packages first.',
  unavailable: withoutProvider,
  params: inOrder(PARAMS, 'name pkgs refresh skip_verify normalize minimal obsoletes'),
  run,
});
