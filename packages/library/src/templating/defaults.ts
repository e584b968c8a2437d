import { readFileSync } from 'node:fs';
import { type Context, defineFunction, param } from '@brine/plugin';
import { Dict, deepCopy, PyError, parseJson, traverse, truthy, typeName, type Value } from '@brine/values';
import { loadYaml } from '@brine/yaml';
import { updateInPlace } from './slsutil-data.ts';

function loadDefaults(context: Context, formula: string): Value {
  for (const [extension, parse] of [
    ['yaml', loadYaml],
    ['json', parseJson],
  ] as const) {
    const path = `${formula}/defaults.${extension}`;
    const localPath = context.files.fetch(path, 'base');
    if (localPath === undefined) continue;
    const data = parse(readFileSync(localPath, 'utf8'), path);
    return truthy(data) ? data : new Dict();
  }
  return null;
}

const get = defineFunction({
  name: 'defaults.get',
  doc: "Looks up `formula:some:key` in that formula's `defaults.yaml` or `defaults.json`, in the `base` environment.",
  params: { key: param.text(), default: param.value('') },
  run(context, args) {
    const [formula = '', ...steps] = args.key.split(':');
    const defaults = loadDefaults(context, formula);
    const found = steps.join(':') === '' ? defaults : traverse(defaults, steps);
    return found === undefined ? args.default : found;
  },
});

function orEmpty(value: Value, convertNone: boolean): Value {
  return value === null && convertNone ? new Dict() : value;
}

/** What to change: `dest` itself, or a copy. */
function targetOf(verb: string, args: { dest: Value; in_place: boolean; convert_none: boolean }): Value {
  if (!args.in_place) return deepCopy(orEmpty(args.dest, args.convert_none));
  if (args.dest === null) throw new PyError('TypeError', `Can't perform in-place ${verb} into NoneType`);
  return args.dest;
}

const copyParams = { in_place: param.flag(true), convert_none: param.flag(true) };

const merge = defineFunction({
  name: 'defaults.merge',
  doc: 'Merges `src` into `dest` at every depth. It changes `dest` unless `in_place` is false.',
  params: { dest: param.value(), src: param.value(), merge_lists: param.flag(false), ...copyParams },
  run: (_, args) => updateInPlace(targetOf('merge', args), orEmpty(args.src, args.convert_none), args.merge_lists),
});

const update = defineFunction({
  name: 'defaults.update',
  doc: 'Gives every member of `dest` the values of `defaults` that it lacks.',
  params: { dest: param.value(), defaults: param.value(), merge_lists: param.flag(true), ...copyParams },
  run(_, args) {
    const members = targetOf('update', args);
    if (!(members instanceof Dict))
      throw new PyError('TypeError', `dest must be a dictionary, not ${typeName(members)}`);
    for (const [name, own] of members) {
      const base = deepCopy(orEmpty(args.defaults, args.convert_none));
      members.set(name, updateInPlace(base, orEmpty(own, args.convert_none), args.merge_lists));
    }
    return members;
  },
});

const deepcopy = defineFunction({
  name: 'defaults.deepcopy',
  doc: 'Copies data at every depth.',
  params: { source: param.value() },
  run: (_, { source }) => deepCopy(source),
});

export const defaultsFunctions = [get, merge, update, deepcopy];
