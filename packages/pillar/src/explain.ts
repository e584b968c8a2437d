import type { PillarQuestion } from '@brine/plugin';
import { Dict, dict, equals, str, traverse, type Value } from '@brine/values';
import type { Origin } from './origins.ts';

export interface Merging {
  readonly strategy: string;
  readonly mergesLists: boolean;
}

export interface Showing {
  mask(path: readonly Value[], value: Value): Value;
  readonly showsOverridden: boolean;
}

/** What one origin says about a path. `depth` is less than the path's if it puts a plain value above it. */
interface Setting {
  readonly origin: Origin;
  readonly depth: number;
  readonly value: Value;
  readonly holder: Dict;
  readonly key: Value;
}

/** Tells, for each plain value at or below a key, what set it and what that overrode. */
export function explainKey(
  pillar: Dict,
  origins: readonly Origin[],
  { key, delimiter }: PillarQuestion,
  merging: Merging,
  { mask, showsOverridden }: Showing,
): Dict[] {
  const words = key.split(delimiter);
  const missing = words.findIndex((_, index) => !pathIn(pillar, words.slice(0, index + 1)));
  // The keys within what was removed may be other minions' too.
  const stopsShort = missing >= 0 && !showsOverridden;
  const paths = new Map<string, Value[]>();
  // What a later file has removed is worth telling only if nothing is left.
  for (const data of missing < 0 ? [pillar] : origins.map((origin) => origin.data)) {
    const start = pathIn(data, stopsShort ? words.slice(0, missing + 1) : words);
    if (!start || (stopsShort && start.length <= missing)) continue;
    const found = stopsShort ? [start] : leavesAt(valueAt(data, start) as Value, start);
    for (const path of found) paths.set(JSON.stringify(path.map(str)), path);
  }
  return [...paths.values()].map((path) => {
    const value = valueAt(pillar, path);
    // Salt's lookup of an include can find one file twice.
    const settings = origins
      .flatMap((origin) => settingOf(origin, path, merging) ?? [])
      .filter(({ holder, key }, index, all) => holder !== all[index + 1]?.holder || key !== all[index + 1]?.key);
    const describe = (setting: Setting): Dict => {
      const position = setting.origin.locate?.(setting.holder, setting.key);
      const { source, label } = setting.origin;
      return dict(position ? { file: position.file, line: position.line, source } : { source: label });
    };
    const withValue = (setting: Setting): Dict =>
      showsOverridden ? describe(setting).set('value', mask(path, setting.value)) : describe(setting);
    const last = value === undefined ? settings.at(-1) : settings.findLast(({ depth }) => depth === path.length);
    const earlier = settings.slice(0, last && settings.indexOf(last)).filter(({ depth }) => depth === path.length);
    const joined = last && isJoined(value, last, merging) ? joinedRun(settings, last, merging) : [];
    return dict({
      key: path.map(str).join(delimiter),
      value: value === undefined ? undefined : mask(path, value),
      [value === undefined ? 'removed_by' : 'set_by']: last ? describe(last) : null,
      merged_with: joined.length > 0 ? joined.map(withValue).reverse() : undefined,
      overrode: earlier
        .filter((setting) => !joined.includes(setting))
        .map(withValue)
        .reverse(),
    });
  });
}

/** The real keys that these words lead through. A list is one value, so the path ends there. */
function pathIn(data: Dict, words: readonly string[]): Value[] | undefined {
  if (traverse(data, [...words]) === undefined) return undefined;
  const path: Value[] = [];
  let current: Value | undefined = data;
  for (const word of words) {
    if (!(current instanceof Dict)) break;
    const keys: Dict = new Dict(current.keys().map((key) => [key, key]));
    const key = traverse(keys, [word]) as Value;
    path.push(key);
    current = current.get(key);
  }
  return path;
}

function valueAt(data: Dict, path: readonly Value[]): Value | undefined {
  return path.reduce<Value | undefined>((inner, key) => (inner instanceof Dict ? inner.get(key) : undefined), data);
}

function leavesAt(value: Value, path: Value[]): Value[][] {
  if (!(value instanceof Dict) || value.size === 0) return [path];
  return [...value].flatMap(([key, inner]) => leavesAt(inner, [...path, key]));
}

function settingOf(origin: Origin, path: readonly Value[], { strategy }: Merging): Setting | undefined {
  let holder = origin.data;
  let replacesAll: Setting | undefined;
  for (const [index, key] of path.entries()) {
    const value = holder.get(key);
    if (value === undefined) return replacesAll;
    const setting = { origin, depth: index + 1, value, holder, key };
    if (!(value instanceof Dict) || setting.depth === path.length) return setting;
    if (index === 0 && strategy === 'overwrite') replacesAll = setting;
    holder = value;
  }
  return undefined;
}

function isJoined(value: Value | undefined, last: Setting, { strategy, mergesLists }: Merging): boolean {
  if (!Array.isArray(value)) return false;
  return strategy === 'list' ? !equals(value, last.value) : mergesLists && ['smart', 'recurse'].includes(strategy);
}

/** The settings before `last` whose lists are still part of the value. */
function joinedRun(settings: readonly Setting[], last: Setting, { strategy }: Merging): Setting[] {
  const before = settings.slice(0, settings.indexOf(last));
  const breaks = ({ value, depth }: Setting): boolean => depth < last.depth || !Array.isArray(value);
  return strategy === 'list' ? before : before.slice(before.findLastIndex(breaks) + 1);
}

/** What `after` has that `before` has not, or has otherwise. */
export function changesBetween(before: Dict, after: Dict): Dict {
  const changes = new Dict();
  for (const [key, value] of after) {
    const old = before.get(key);
    if (old !== undefined && equals(old, value)) continue;
    changes.set(key, old instanceof Dict && value instanceof Dict ? changesBetween(old, value) : value);
  }
  return changes;
}
