import { type Context, defineFunction, param } from '@brine/plugin';
import { Dict, dict, truthy } from '@brine/values';
import { PackageError } from './errors.ts';
import { inventoryOf, watchingPackages } from './inventory.ts';
import { type ManagerOptions, switchParam, withManagerParams } from './params.ts';
import type { InstallTarget, Target } from './provider.ts';
import { providerOf, withoutProvider } from './providers.ts';
import { refreshIndexes } from './refresh.ts';
import { packageFile, type Wanted, wantedPackages } from './targets.ts';
import { exactVersion, labelOf, satisfies } from './versions.ts';

export interface InstallRequest {
  readonly wanted: Wanted;
  /** Whether `wanted` gives package files, and not versions. */
  readonly fromFiles: boolean;
  readonly reinstall: boolean;
  /** Called if the indexes may be too old for this request. */
  refresh(): void;
}

/** Installs packages and gives the changes. Throws `PackageError` if the package manager fails. */
export function installPackages(context: Context, request: InstallRequest, options: ManagerOptions): Dict {
  const provider = providerOf(context);
  const { wanted, fromFiles } = request;
  if (options.debconf) context.call('debconf.set_file', [options.debconf, options.saltenv ?? 'base']);
  request.refresh();
  const errors: string[] = [];
  const resolved = fromFiles
    ? [...wanted].map(([name, source]) => packageFile(context, name, source ?? '', options))
    : resolveVersions(context, wanted, options, errors);
  const targets = resolved.map((target) => ({ ...target, action: actionFor(context, target, request, options) }));
  const { outcome, changes } = watchingPackages(context, () => installAroundHolds(context, targets, options));
  errors.push(...outcome);
  for (const { name, action } of errors.length === 0 ? targets : []) {
    const version = inventoryOf(context).installed.get(name)?.join() ?? '';
    if (action === 'reinstall' && !changes.has(name)) changes.set(name, dict({ old: version, new: version }));
  }
  if (errors.length > 0) throw new PackageError(`${provider.failurePrefix} installing package(s)`, changes, { errors });
  return changes;
}

/** Turns each range or pattern into the newest version that fits it. */
function resolveVersions(context: Context, wanted: Wanted, options: ManagerOptions, errors: string[]): Target[] {
  const provider = providerOf(context);
  const open = [...wanted].filter(([, version]) => version && !exactVersion(version)).map(([name]) => name);
  const available = open.length > 0 ? provider.available(context, open, options) : undefined;
  return [...wanted].flatMap(([name, range]) => {
    if (!range || range === 'latest') return { name };
    const offered = available?.get(name) ?? [];
    const version = exactVersion(range) ?? offered.find((each) => satisfies(provider, each, range, options));
    if (version !== undefined) return { name, version };
    errors.push(
      `No version matching '${labelOf(name, range)}' could be found (available: ${offered.join(', ') || 'None'})`,
    );
    return [];
  });
}

function actionFor(
  context: Context,
  { name, version }: Target,
  { reinstall }: InstallRequest,
  options: ManagerOptions,
): InstallTarget['action'] {
  const provider = providerOf(context);
  const current = inventoryOf(context).installed.get(name);
  if (!current) return 'install';
  if (!version || current.some((each) => satisfies(provider, each, version, options))) {
    return reinstall ? 'reinstall' : 'install';
  }
  const rules = { ignore_epoch: options.ignore_epoch ?? !version.includes(':') };
  return current.every((each) => satisfies(provider, each, `>${version}`, rules)) ? 'downgrade' : 'install';
}

/** A held package is released for as long as it takes, or else left as it is. */
function installAroundHolds(context: Context, targets: readonly InstallTarget[], options: ManagerOptions): string[] {
  const provider = providerOf(context);
  const { holds } = provider;
  const install = (some: readonly InstallTarget[]): string[] =>
    some.length > 0 ? provider.install(context, some, options) : [];
  const allHeld = holds.unavailable?.(context) ? [] : holds.list(context);
  const held = targets.map(({ name }) => name).filter((name) => allHeld.includes(name));
  if (held.length > 0 && !holds.yieldToInstall && !options.update_holds) {
    const refusal = `The following package(s) could not be updated because they are being held: ${held.join(', ')}.`;
    const remedy = "Set 'update_holds' to True to temporarily unhold these packages so that they can be updated.";
    return [...install(targets.filter(({ name }) => !held.includes(name))), `${refusal} ${remedy}`];
  }
  try {
    for (const name of held) holds.set(context, name, false);
    return install(targets);
  } finally {
    for (const name of held) holds.set(context, name, true);
  }
}

export const install = defineFunction({
  name: 'pkg.install',
  doc: 'Installs `name`, the list `pkgs`, or the package files in `sources`, and gives the old and new version of each package that changed. A version may be exact, a pattern such as `1.*`, or a range such as `>=1.2,<2`.',
  unavailable: withoutProvider,
  params: {
    ...withManagerParams({
      name: param.text(null),
      refresh: switchParam(false),
      fromrepo: param.text(null),
      skip_verify: param.flag(false),
      debconf: param.text(null),
      pkgs: param.value(null),
      sources: param.value(null),
      reinstall: switchParam(false),
      downloadonly: param.flag(false),
      ignore_epoch: param.flag(null),
      normalize: param.flag(true),
    }),
    version: param.text(null),
  },
  run(context, args) {
    const wanted = wantedPackages(context, args);
    if (wanted.size === 0) return new Dict();
    const refresh = (): unknown => args.refresh && refreshIndexes(context, args);
    return installPackages(
      context,
      { wanted, fromFiles: truthy(args.sources), reinstall: args.reinstall, refresh },
      args,
    );
  },
});
