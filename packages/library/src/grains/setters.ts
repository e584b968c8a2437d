import { type Context, defineFunction, type Foresight, param } from '@brine/plugin';
import { Dict, equals, includes, PyError, str, traverse, type Value } from '@brine/values';
import { GrainConflict, saveGrains, withNested } from './store.ts';

export const setvals = defineFunction({
  name: 'grains.setvals',
  doc: 'Writes several grains to the grains file. With destructive, None removes a grain.',
  params: { grains: param.value(), destructive: param.flag(false), refresh_pillar: param.flag(true) },
  run(context, { grains, destructive, refresh_pillar }) {
    if (!(grains instanceof Dict)) throw new PyError('SaltException', 'setvals grains must be a dictionary.');
    return saveGrains(context, grains, { destructive, refreshPillar: refresh_pillar });
  },
});

export const setval = defineFunction({
  name: 'grains.setval',
  doc: 'Writes one top-level grain to the grains file. With destructive, None removes it.',
  outputter: 'nested',
  params: { key: param.value(), val: param.value(), destructive: param.flag(false), refresh_pillar: param.flag(true) },
  run: (context, { key, val, destructive, refresh_pillar }) =>
    saveGrains(context, new Dict([[key, val]]), { destructive, refreshPillar: refresh_pillar }),
});

/** Saves a list at a path. Like the functions that use it, it gives a sentence when it cannot. */
export function saveList(context: Context, key: string, list: Value[], delimiter = ':'): Dict | string {
  try {
    return saveGrains(context, withNested(context.grains, key, list, { delimiter }));
  } catch (error) {
    if (error instanceof GrainConflict) return `The key ${key} is not a valid list`;
    throw error;
  }
}

export const append = defineFunction({
  name: 'grains.append',
  doc: 'Adds a value, or each value of a list, to a list grain. With convert, a grain that is not a list becomes one.',
  params: { key: param.text(), val: param.value(), convert: param.flag(false), delimiter: param.text(':') },
  run(context, { key, val, convert, delimiter }) {
    const found = traverse(context.grains, key, delimiter);
    if (found !== undefined && !Array.isArray(found) && !convert) return `The key ${key} is not a valid list`;
    const list = [found ?? []].flat();
    if (includes(list, val)) return `The val ${str(val)} was already in the list ${key}`;
    return saveList(context, key, list.concat(val), delimiter);
  },
});

export const remove = defineFunction({
  name: 'grains.remove',
  doc: 'Removes a value from a list grain.',
  params: { key: param.text(), val: param.value(), delimiter: param.text(':') },
  run(context, { key, val, delimiter }) {
    const found = traverse(context.grains, key, delimiter);
    if (found !== undefined && !Array.isArray(found)) return `The key ${key} is not a valid list`;
    const index = found?.findIndex((member) => equals(member, val)) ?? -1;
    if (!found || index < 0) return `The val ${str(val)} was not in the list ${key}`;
    return saveList(context, key, found.toSpliced(index, 1), delimiter);
  },
});

type SetResult = { comment: string; changes: Dict; result: boolean };

const isContainer = (value: Value | undefined): boolean => value instanceof Dict || Array.isArray(value);

interface Setting {
  readonly key: string;
  readonly val: Value;
  readonly force: boolean;
  readonly destructive: boolean;
  readonly delimiter: string;
}

function setGrain(context: Context, { key, val, ...placement }: Setting, save: (grains: Dict) => Dict): SetResult {
  const unchanged = (result: boolean, comment: string): SetResult => ({ comment, changes: new Dict(), result });
  const existing = traverse(context.grains, key, placement.delimiter);
  if (existing !== undefined && equals(existing, val) && !(val === null && placement.destructive)) {
    return unchanged(true, 'Grain is already set');
  }
  if (existing !== undefined && existing !== null && !placement.force && [existing, val].some(isContainer)) {
    const which = isContainer(existing) ? 'but is' : 'and the given value is';
    return unchanged(false, `The key '${key}' exists ${which} a dict or a list. Use 'force=True' to overwrite.`);
  }
  try {
    const changes = save(withNested(context.grains, key, val, placement));
    return { comment: '', changes, result: true };
  } catch (error) {
    if (error instanceof GrainConflict) return unchanged(false, error.message);
    throw error;
  }
}

/** What `grains.set` would report, without saving anything. */
export function foreseeSet(context: Context, setting: Omit<Setting, 'delimiter'>): Foresight {
  const { result, comment, changes } = setGrain(context, { ...setting, delimiter: ':' }, (grains) => grains);
  return result ? { changes } : { failure: comment };
}

export const set = defineFunction({
  name: 'grains.set',
  doc: 'Sets a grain at any depth, creating the levels above it. Replacing a list or dictionary, or putting one in place of a plain value, needs force.',
  params: {
    key: param.text(),
    val: param.value(''),
    force: param.flag(false),
    destructive: param.flag(false),
    delimiter: param.text(':'),
  },
  run: (context, args) => setGrain(context, args, (grains) => saveGrains(context, grains, args)),
});

export const delval = defineFunction({
  name: 'grains.delval',
  doc: 'Sets a grain to None, or with destructive removes it. A list or dictionary needs force.',
  params: { key: param.text(), destructive: param.flag(false), force: param.flag(false) },
  run: (context, args) => set.call(context, { ...args, val: null }),
});

export const delkey = defineFunction({
  name: 'grains.delkey',
  doc: 'Removes a grain. A list or dictionary needs force.',
  params: { key: param.text(), force: param.flag(false) },
  run: (context, args) => set.call(context, { ...args, val: null, destructive: true }),
});
