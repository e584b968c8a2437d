import { type Context, defineFunction, param } from '@brine/plugin';
import {
  Dict,
  deepCopy,
  deepUpdate,
  includes,
  PyError,
  PyObject,
  repr,
  str,
  textAt,
  traverse,
  truthy,
  typeName,
  type Value,
} from '@brine/values';
import { maskUnless } from './masking.ts';

/** Tells a call without a default from one whose default is None or empty. */
class NotSet extends PyObject {
  readonly typeName = 'NotSet';
  repr(): string {
    return 'NOT_SET';
  }
  override plain(): Value {
    return this.repr();
  }
}

export interface Environments {
  readonly pillarenv: string | null;
  readonly saltenv: string | null;
}

/** Compiles pillar anew, leaving the minion's own as it is. */
export function freshPillar(context: Context, { pillarenv, saltenv }: Environments, override?: Dict | null): Dict {
  const { opts } = context;
  const implied = truthy(opts.get('pillarenv_from_saltenv'))
    ? saltenv || textAt(opts, 'saltenv')
    : textAt(opts, 'pillarenv');
  return context.minion.compilePillar({ pillarenv: pillarenv ?? implied, override });
}

function pillarOf(context: Context, environments: Environments): Dict {
  return environments.pillarenv === null && environments.saltenv === null
    ? context.pillar
    : freshPillar(context, environments);
}

function keyNotFound(key: Value): PyError {
  return new PyError('KeyError', repr(`Pillar key not found: ${str(key)}`));
}

export const get = defineFunction({
  name: 'pillar.get',
  aliases: ['pillar.fetch'],
  doc: 'Gives the pillar value at a path such as `users:alice:shell`, or the default. With `merge`, a dictionary or list is merged over the default. Outside templates, values are masked unless `unmask` is set.',
  params: {
    key: param.value(),
    default: param.value(new NotSet()),
    merge: param.flag(false),
    merge_nested_lists: param.flag(null),
    delimiter: param.text(':'),
    pillarenv: param.text(null),
    saltenv: param.text(null),
    unmask: param.flag(null),
  },
  run(context, args) {
    const found = traverse(pillarOf(context, args), args.key, args.delimiter);
    const hasDefault = !(args.default instanceof NotSet);
    if (found === undefined && !hasDefault && truthy(context.opts.get('pillar_raise_on_missing'))) {
      throw keyNotFound(args.key);
    }
    const fallback = hasDefault ? args.default : '';
    const mergeLists = args.merge_nested_lists ?? truthy(context.opts.get('pillar_merge_lists'));
    const merged = args.merge ? mergeOver(fallback, found, mergeLists) : undefined;
    if (args.merge && merged === undefined && found !== undefined) {
      context.log.warning(
        `pillar.get cannot merge ${str(args.key)}, a ${typeName(found)}, over a ${typeName(fallback)}`,
      );
    }
    return maskUnless(args.unmask, context, merged ?? (found === undefined ? fallback : found));
  },
});

/** Undefined unless both are dicts or both are lists. */
function mergeOver(fallback: Value, found: Value | undefined, mergeLists: boolean): Value | undefined {
  if (found === undefined) return deepCopy(fallback);
  if (fallback instanceof Dict && found instanceof Dict) return deepUpdate(deepCopy(fallback), found, mergeLists);
  if (!Array.isArray(fallback) || !Array.isArray(found)) return undefined;
  return [...deepCopy(fallback), ...found.filter((member) => !includes(fallback, member))];
}

export const item = defineFunction({
  name: 'pillar.item',
  doc: 'Gives a dictionary of the pillar values at the given paths. Outside templates, values are masked unless `unmask` is set.',
  params: {
    args: param.rest(),
    default: param.value(null),
    delimiter: param.text(null),
    pillarenv: param.text(null),
    saltenv: param.text(null),
    unmask: param.flag(null),
  },
  run(context, args) {
    const pillar = pillarOf(context, args);
    const entries = args.args.map((key): [Value, Value] => {
      const found = traverse(pillar, key, args.delimiter ?? ':');
      return [key, found === undefined ? (args.default ?? '') : found];
    });
    return maskUnless(args.unmask, context, new Dict(entries));
  },
});

const raw = defineFunction({
  name: 'pillar.raw',
  doc: 'Gives the pillar that the minion holds, or one top-level key of it, without compiling it again. Values are not masked unless `unmask` is False.',
  instant: true,
  params: { key: param.value(null), unmask: param.flag(null) },
  run(context, { key, unmask }) {
    const value = truthy(key) ? context.pillar.get(key) : context.pillar.copy();
    return maskUnless(unmask ?? true, context, value === undefined ? new Dict() : value);
  },
});

const keys = defineFunction({
  name: 'pillar.keys',
  doc: 'Lists the keys of the pillar dictionary at a path. Keys are never masked.',
  instant: true,
  params: { key: param.value(), delimiter: param.text(':'), unmask: param.flag(null) },
  run({ pillar }, { key, delimiter }) {
    const found = traverse(pillar, key, delimiter);
    if (found === undefined) throw keyNotFound(key);
    if (!(found instanceof Dict)) throw new PyError('ValueError', `Pillar value in key ${str(key)} is not a dict`);
    return found.keys();
  },
});

export const instantPillarFunctions = [keys, raw];
