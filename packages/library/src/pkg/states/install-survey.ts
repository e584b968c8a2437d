// What `pkg.installed` has to do.
import { type Context, StateFailure } from '@brine/plugin';
import { Dict, sequenceItems, textsAt, truthy, type Value } from '@brine/values';
import { inventoryOf } from '../inventory.ts';
import { normalizeName, providerOf } from '../providers.ts';
import { newerVersions } from '../queries.ts';
import { packageFile, type Selection, type Wanted, wantedPackages } from '../targets.ts';
import { satisfies } from '../versions.ts';

export interface InstallArgs extends Selection {
  readonly allow_updates: boolean;
  readonly reinstall: boolean;
  readonly pkg_verify: Value;
}

export interface Survey {
  readonly wanted: Wanted;
  readonly fromFiles: boolean;
  /** Not installed, or not at the wanted version. */
  readonly missing: string[];
  /** To be reinstalled, with the files that were found altered, if that is why. */
  readonly again: Map<string, Dict | undefined>;
  /** Selected to be purged. */
  readonly doomed: string[];
}

export function survey(context: Context, args: InstallArgs, refresh: () => void): Survey {
  const wanted = wantedPackages(context, args);
  const fromFiles = truthy(args.sources);
  if (!fromFiles) pinLatest(context, wanted, args, refresh);
  const { installed, doomed } = inventoryOf(context);
  const missing: string[] = [];
  const again: Survey['again'] = new Map();
  for (const [name, detail] of wanted) {
    if (!installed.has(normalizeName(context, name))) missing.push(name);
    else if (args.reinstall) again.set(name, undefined);
    else if (!isSatisfied(context, name, detail, args)) missing.push(name);
    else {
      const altered = alteredFiles(context, name, args);
      if (altered) again.set(name, altered);
    }
  }
  return { wanted, fromFiles, missing, again, doomed: [...wanted.keys()].filter((name) => doomed.has(name)) };
}

/** Replaces the version `latest` with the number that it stands for. */
function pinLatest(context: Context, wanted: Wanted, args: InstallArgs, refresh: () => void): void {
  const names = [...wanted.keys()].filter((name) => wanted.get(name) === 'latest');
  if (names.length === 0) return;
  refresh();
  for (const [name, newer] of newerVersions(context, names, args)) {
    wanted.set(name, newer || (inventoryOf(context).installed.get(name)?.at(-1) ?? null));
  }
}

/** Whether a package is installed at the version that `detail`, an item of `Wanted`, asks for. */
export function isSatisfied(context: Context, name: string, detail: string | null, args: InstallArgs): boolean {
  const current = inventoryOf(context).installed.get(normalizeName(context, name));
  if (!current || detail === null) return current !== undefined;
  const [version, rules] = truthy(args.sources)
    ? [packageFile(context, name, detail, args).version ?? '', { ignore_epoch: args.ignore_epoch }]
    : [detail, args];
  return current.some((each) => satisfies(providerOf(context), each, version, rules));
}

export function alteredFiles(context: Context, name: string, { pkg_verify }: InstallArgs): Dict | undefined {
  const settings = sequenceItems(pkg_verify);
  if (!settings && pkg_verify !== true) return undefined;
  const { verify } = providerOf(context);
  if (!verify) throw new StateFailure('pkg.verify not implemented');
  const setting = (key: string): string[] =>
    (settings ?? []).flatMap((each) => (each instanceof Dict ? textsAt(each, key) : []));
  const altered = verify(context, [name], setting('ignore_types'), setting('verify_options'));
  return altered.size > 0 ? altered : undefined;
}
