import { buildDict, type Callable, define, toList, toPlain, Undefined } from '@brine/jinja';
import {
  Dict,
  dict,
  equals,
  PyError,
  sequenceItems,
  str,
  toBytes,
  traverse,
  truthy,
  typeName,
  type Value,
} from '@brine/values';
import { mapping, text } from './arguments.ts';
import { toNumber } from './text.ts';

export function dictFilters(): Callable[] {
  return [
    define('traverse', ['data', 'key', ['default', null], ['delimiter', ':']], (data, key, fallback, delimiter) => {
      if (data instanceof Undefined) data.fail();
      const found = traverse(data, toPlain(key), text(delimiter));
      return found === undefined ? fallback : found;
    }),
    keyFilter('set', (_, value) => value),
    keyFilter('update', (current, value, fresh) => {
      const target = current ?? fresh;
      if (!(target instanceof Dict)) throw cannot('update', target);
      return target.update(buildDict([value], new Dict()));
    }),
    keyFilter('append', (current, value) => extended('append', current, [value])),
    keyFilter('extend', (current, value) => extended('extend', current, toList(value))),
    define('compare_dicts', ['old', 'new'], (before, after) => compareDicts(mapping(before), mapping(after))),
    define('to_entries', ['data'], toEntries),
    define('from_entries', ['entries'], fromEntries),
    define('mysql_to_dict', ['data', 'key'], (lines, key) => tableToDict(toList(lines).map(text), key)),
    ...['json_encode_dict', 'json_decode_dict'].map((name) => define(name, ['data'], (data) => encoded(mapping(data)))),
    ...['json_encode_list', 'json_decode_list'].map((name) => define(name, ['data'], (data) => encoded(toList(data)))),
  ];
}

/** A filter that changes, in place, the value at a path such as `a:b:c`, making dicts on the way. */
function keyFilter(verb: string, change: (current: Value, value: Value, fresh: Dict) => Value): Callable {
  const parameters = ['in_dict', 'keys', 'value', ['delimiter', ':'], ['ordered_dict', false]] as const;
  return define(`${verb}_dict_key_value`, parameters, (root, keys, value, delimiter, ordered) => {
    const fresh = (): Dict => Object.assign(new Dict(), { ordered: truthy(ordered) });
    const steps = text(keys).split(text(delimiter));
    const last = steps.pop() as string;
    let parent = mapping(root);
    for (const step of steps) {
      if (!(parent.get(step) instanceof Dict)) parent.set(step, fresh());
      parent = parent.get(step) as Dict;
    }
    parent.set(last, change(parent.get(last) ?? null, value, fresh()));
    return root;
  });
}

function cannot(verb: string, target: Value): PyError {
  return new PyError(
    'SaltInvocationError',
    `The last key contains a <class '${typeName(target)}'>, which cannot ${verb}.`,
  );
}

function extended(verb: string, current: Value, items: readonly Value[]): Value {
  const list = current ?? [];
  if (!Array.isArray(list)) throw cannot(verb, list);
  for (const item of [...items]) list.push(item);
  return list;
}

function compareDicts(before: Dict, after: Dict): Dict {
  const changes = new Dict();
  for (const key of [...after.keys(), ...before.keys()]) {
    const [old, current] = [before.get(key), after.get(key)];
    if (old === undefined) changes.set(key, dict({ old: '', new: current }));
    else if (current === undefined) changes.set(key, dict({ new: '', old }));
    else if (!equals(old, current)) changes.set(key, dict({ old, new: current }));
  }
  return changes;
}

function toEntries(data: Value): Value {
  if (data instanceof Dict) return Array.from(data, ([key, value]) => dict({ key, value }));
  if (Array.isArray(data)) return data.map((value, key) => dict({ key, value }));
  throw new PyError('SaltException', 'Input data must be a dict or list');
}

function fromEntries(entries: Value): Dict {
  const result = new Dict();
  for (const entry of toList(entries)) {
    const fields = new Dict(Array.from(mapping(entry), ([name, value]) => [str(name).toLowerCase(), value]));
    const key = [fields.get('key'), fields.get('name')].find(truthy);
    if (key !== undefined) result.set(key, fields.get('value') ?? null);
  }
  return result;
}

/** Reads the table that the `mysql` client prints into rows, by the value in one column. */
function tableToDict(lines: string[], column: Value): Dict {
  const [headers = [], ...rows] = lines
    .filter((line) => line !== '' && !line.startsWith('+'))
    .map((line) =>
      line
        .split('|')
        .slice(1, -1)
        .map((cell) => cell.trim()),
    );
  const table = new Dict();
  for (const cells of rows) {
    const row = new Dict(headers.map((header, index) => [header, toNumber(cells[index] ?? '')]));
    const key = row.get(column);
    if (key === undefined) throw new PyError('KeyError', `the table has no column '${str(column)}'`);
    table.set(key, row);
  }
  return table;
}

/** Despite their names, the `json_encode` and `json_decode` filters all turn strings into bytes. */
function encoded(value: Value): Value {
  if (value instanceof Dict) return new Dict(Array.from(value, ([key, item]) => [encoded(key), encoded(item)]));
  return typeof value === 'string' ? toBytes(value) : (sequenceItems(value)?.map(encoded) ?? value);
}
