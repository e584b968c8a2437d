// Reads `name`, `pkgs` and `sources`.
import { CommandError, type Context, InvocationError } from '@brine/plugin';
import { Dict, numeric, repr, sequenceItems, str, truthy, type Value } from '@brine/values';
import { loadYaml } from '@brine/yaml';
import { attempt } from '../file/errors.ts';
import { isAbsolute, isFile } from '../file/paths.ts';
import { fetchSource, localPathOf, redactUrl, schemeOf } from '../file/source/index.ts';
import type { ManagerOptions } from './params.ts';
import type { Target } from './provider.ts';
import { normalizeName, providerOf } from './providers.ts';

/** By package name: the wanted version or, for `sources`, the place of the package file. */
export type Wanted = Map<string, string | null>;

export interface Selection extends ManagerOptions {
  readonly name: string | null;
  readonly pkgs: Value;
  readonly sources?: Value;
  readonly version?: string | null;
}

function readEntry(item: Value): [string, string | null] | undefined {
  if (typeof item === 'string' || numeric(item) !== undefined) return [str(item), null];
  const [entry] = item instanceof Dict && item.size === 1 ? item : [];
  return entry && [str(entry[0]), entry[1] === null || entry[1] === '' ? null : str(entry[1])];
}

/** The items of `pkgs` or `sources`, or undefined if one is neither a name nor a mapping with one key. */
export function readEntries(list: Value): [string, string | null][] | undefined {
  const entries = sequenceItems(typeof list === 'string' ? loadYaml(list) : list)?.map(readEntry);
  return entries?.every((entry) => entry !== undefined) ? entries : undefined;
}

/** apt's own way to give a version: `name=1.0`. */
function splitVersion([written, detail]: readonly [string, string | null]): [string, string | null] {
  const [, name, version = null] = /^([^<>=]+)=(.+)$/.exec(written) ?? [];
  return name && detail === null ? [name, version] : [written, detail];
}

export function isEmptyList(list: Value): boolean {
  return sequenceItems(list)?.length === 0;
}

export function wantedPackages(context: Context, { name, pkgs, sources, version, normalize }: Selection): Wanted {
  if (truthy(pkgs) && truthy(sources)) throw new CommandError('Only one of "pkgs" and "sources" is permitted.');
  const [key, list] = truthy(sources) ? ['sources', sources ?? null] : ['pkgs', pkgs];
  const named = name ? name.split(',') : [];
  const entries = truthy(list) ? readEntries(list) : named.map((each) => [each, version || null] as const);
  if (!entries || (key === 'sources' && entries.some(([, source]) => source === null))) {
    const form = key === 'pkgs' ? 'names, each with a version or alone' : 'names, each with the place of its file';
    context.log.error(`'${key}' must be a list of package ${form}`);
    throw new CommandError(`Invalidly formatted '${key}' parameter. See minion log.`);
  }
  const wanted: Wanted = new Map();
  for (const [written, detail] of entries.map(splitVersion)) {
    const each = normalize === false ? written : normalizeName(context, written);
    if (wanted.has(each) && wanted.get(each) !== detail) {
      throw new InvocationError(`The package ${repr(each)} is listed twice, in different ways`);
    }
    wanted.set(each, detail);
  }
  return wanted;
}

/** Fetches one item of `sources`, and reads which package it is. */
export function packageFile(context: Context, name: string, source: string, options: ManagerOptions): Target {
  const shown = redactUrl(source);
  const isLocal = ['', 'file'].includes(schemeOf(source));
  if (isLocal && !isAbsolute(localPathOf(source))) {
    throw new InvocationError(`Path ${shown} for package ${name} is either not absolute or an invalid protocol`);
  }
  const failure = `Unable to cache source ${shown} for package ${name}`;
  const file = attempt(failure, () =>
    fetchSource(context, source, { saltenv: options.saltenv ?? 'base', verifySsl: options.verify_ssl }),
  );
  if (!file || !isFile(file)) throw new CommandError(isLocal ? `${shown} does not exist on minion` : failure);
  return { ...providerOf(context).describeFile(context, file), file };
}
