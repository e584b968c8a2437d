import { mkdirSync, readFileSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { unlessMissing, writeFileAtomic } from '@brine/host';
import { CommandError, type Context, defineFunction, param } from '@brine/plugin';
import { Dict, equals, MsgpackError, pack, sequenceItems, str, unpack } from '@brine/values';
import { loadYaml } from '@brine/yaml';
import type { Subject } from '../../subject.ts';

/** Salt's own file, in Salt's format, so that the data survives a move in either direction. */
const storePath = ({ opts }: Context): string => join(str(opts.get('cachedir') ?? ''), 'datastore');

function load(context: Context): Dict {
  const path = storePath(context);
  const bytes = unlessMissing(() => readFileSync(path));
  try {
    const store = bytes ? unpack(bytes) : new Dict();
    if (store instanceof Dict) return store;
  } catch (error) {
    if (!(error instanceof MsgpackError)) throw error;
  }
  throw new CommandError(`The data store ${path} is damaged. Restore it, or empty it with data.clear`);
}

function save(context: Context, store: Dict): true {
  mkdirSync(dirname(storePath(context)), { recursive: true });
  writeFileAtomic(storePath(context), pack(store), { mode: 0o600 });
  return true;
}

const key = param.value();

const functions = [
  defineFunction({
    name: 'data.load',
    aliases: ['data.items'],
    doc: "Returns everything in the minion's own store of keys and values.",
    params: {},
    run: load,
  }),
  defineFunction({
    name: 'data.dump',
    doc: 'Replaces the whole store with a dictionary.',
    params: { new_data: param.value() },
    run(context, { new_data }) {
      const store = typeof new_data === 'string' ? loadYaml(new_data) : new_data;
      return store instanceof Dict && save(context, store);
    },
  }),
  defineFunction({
    name: 'data.clear',
    doc: 'Empties the store.',
    params: {},
    run(context) {
      rmSync(storePath(context), { force: true });
      return true;
    },
  }),
  defineFunction({
    name: 'data.update',
    doc: 'Stores a value under a key.',
    params: { key, value: param.value() },
    run: (context, args) => save(context, load(context).set(args.key, args.value)),
  }),
  defineFunction({
    name: 'data.cas',
    doc: 'Stores a value only if the key now holds `old_value`, and tells whether it did.',
    params: { key, value: param.value(), old_value: param.value() },
    run(context, args) {
      const store = load(context);
      const old = store.get(args.key);
      return old !== undefined && equals(old, args.old_value) && save(context, store.set(args.key, args.value));
    },
  }),
  defineFunction({
    name: 'data.pop',
    doc: 'Removes a key, and returns its value or `default`.',
    params: { key, default: param.value(null) },
    run(context, args) {
      const store = load(context);
      const value = store.pop(args.key);
      if (value === undefined) return args.default;
      save(context, store);
      return value;
    },
  }),
  defineFunction({
    name: 'data.get',
    doc: 'Returns the value of a key, or `default`. For a list of keys it returns a list, which lacks the missing ones unless there is a default.',
    params: { key, default: param.value(null) },
    run(context, args) {
      const store = load(context);
      const lookUp = (name: typeof args.key) => (store.has(name) ? (store.get(name) ?? null) : args.default);
      const names = sequenceItems(args.key)?.filter((name) => args.default !== null || store.has(name));
      return names ? names.map(lookUp) : lookUp(args.key);
    },
  }),
  defineFunction({
    name: 'data.keys',
    doc: 'Lists the keys in the store.',
    params: {},
    run: (context) => load(context).keys(),
  }),
  defineFunction({
    name: 'data.values',
    doc: 'Lists the values in the store.',
    params: {},
    run: (context) => load(context).values(),
  }),
  defineFunction({
    name: 'data.has_key',
    doc: 'Tells whether the store has a key.',
    params: { key },
    run: (context, args) => load(context).has(args.key),
  }),
];

export const dataTopic: Subject = { functions };
