import { type Context, defineFunction, param } from '@brine/plugin';
import { compileGlob, Dict, dict } from '@brine/values';
import { PackageError } from './errors.ts';
import { changesBetween, inventoryOf, watchingPackages } from './inventory.ts';
import { type ManagerOptions, withManagerParams } from './params.ts';
import type { Target } from './provider.ts';
import { normalizeName, providerOf, withoutProvider } from './providers.ts';
import { type Wanted, wantedPackages } from './targets.ts';
import { satisfies } from './versions.ts';

/** What is there to remove for one name, which may be a pattern with `*`. */
export function removalTargets(
  context: Context,
  [pattern, wanted]: readonly [string, string | null],
  purge: boolean,
  options: ManagerOptions,
): Target[] {
  const { installed, removed } = inventoryOf(context);
  const exact = normalizeName(context, pattern);
  const matches = pattern.includes('*') ? compileGlob(pattern) : (name: string) => name === exact;
  return [...installed, ...(purge ? removed : [])].flatMap(([name, versions]): Target[] => {
    if (!matches(name)) return [];
    if (wanted === null) return [{ name }];
    const fitting = versions.filter((version) => satisfies(providerOf(context), version, wanted, options));
    return fitting.map((version) => ({ name, version }));
  });
}

/** Removes packages and gives the changes. Throws `PackageError` if the package manager fails. */
export function removePackages(context: Context, wanted: Wanted, purge: boolean, options: ManagerOptions): Dict {
  const provider = providerOf(context);
  const targets = [...wanted].flatMap((entry) => removalTargets(context, entry, purge, options));
  if (targets.length === 0) return new Dict();
  const leftovers = inventoryOf(context).removed;
  const { outcome: errors, changes: installed } = watchingPackages(context, () =>
    provider.remove(context, targets, purge, options),
  );
  const removed = changesBetween(leftovers, inventoryOf(context).removed);
  const changes = purge && provider.keepsConfiguration ? dict({ removed, installed }) : installed;
  if (errors.length > 0) throw new PackageError(`${provider.failurePrefix} removing package(s)`, changes, { errors });
  return changes;
}

function defineRemover(name: string, purge: boolean, doc: string) {
  return defineFunction({
    name,
    doc,
    unavailable: withoutProvider,
    params: { ...withManagerParams({ name: param.text(null), pkgs: param.value(null) }), version: param.text(null) },
    run: (context, args) => removePackages(context, wantedPackages(context, args), purge, args),
  });
}

export const removeFunctions = [
  defineRemover(
    'pkg.remove',
    false,
    'Removes `name` or the list `pkgs`, and what depends on them. A name may hold `*`.',
  ),
  defineRemover('pkg.purge', true, 'As `pkg.remove`, but with apt also deletes their configuration files.'),
];
