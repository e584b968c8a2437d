import {
  arithmetic,
  type Callable,
  callValue,
  contains,
  define,
  defineWithContext,
  getAttribute,
  isIterable,
  sortValues,
  textOf,
  toFloat,
  toList,
  Undefined,
} from '@brine/jinja';
import {
  compare,
  Dict,
  dict,
  Float,
  includes,
  PyError,
  PySet,
  Tuple,
  truthy,
  typeName,
  type Value,
} from '@brine/values';
import { sample } from '../random.ts';
import { integer, text, textOrData, wrongType } from './arguments.ts';

export function collectionFilters(): Callable[] {
  return [
    define('unique', ['values'], (values) => (isHashable(values) ? new PySet(toList(values)) : unique(toList(values)))),
    setFilter('union', (a, b) => [...a, ...b]),
    setFilter('intersect', (a, b) => a.filter(memberOf(b))),
    setFilter('difference', without),
    setFilter('symmetric_difference', (a, b) => [...without(a, b), ...without(b, a)]),
    define('min', ['obj'], (values) => extreme('min', values, '<')),
    define('max', ['obj'], (values) => extreme('max', values, '>')),
    define('avg', ['lst'], average),
    define('sequence', ['data'], (data) => (isContainer(data) ? data : [data])),
    define('is_list', ['value'], (value) => Array.isArray(value)),
    define('is_iter', ['thing'], isNested),
    define('flatten', ['data', ['levels', null], ['preserve_nulls', false]], (data, levels, keepNulls) =>
      flatten(data, levels === null ? Number.POSITIVE_INFINITY : integer(levels), truthy(keepNulls), []),
    ),
    define('exactly_n_true', ['iterable', ['amount', 1]], (items, amount) => countTrue(items) === integer(amount)),
    define('exactly_one_true', ['iterable'], (items) => countTrue(items) === 1),
    define('substring_in_list', ['string_to_search_for', 'list_to_search'], (part, list) =>
      toList(list).some((item) => contains(item, part)),
    ),
    define('sorted_ignorecase', ['to_sort'], (items) => sortValues(toList(items), (item) => text(item).toLowerCase())),
    define('compare_lists', ['old', 'new'], compareLists),
    define('random_sample', ['value', 'size', ['seed', null]], (items, size, seed) =>
      sample(toList(items), integer(size), seed === null ? null : textOrData(seed)),
    ),
    define('random_shuffle', ['value', ['seed', null]], (value, seed) => {
      const items = toList(value);
      return sample(items, items.length, seed === null ? null : textOrData(seed));
    }),
    defineWithContext('method_call', ['obj', 'f_name', '*f_args', '**f_kwargs'], (call, object, name, args, kwargs) => {
      const method = getAttribute(object, text(name), call);
      return method instanceof Undefined ? null : callValue(method, args, kwargs, call);
    }),
  ];
}

function isContainer(value: Value): boolean {
  return Array.isArray(value) || value instanceof Tuple || value instanceof PySet || value instanceof Dict;
}

/** Salt's set filters give a set for hashable input, such as a string, a tuple or a generator, and else a list. */
function isHashable(value: Value): boolean {
  return !['list', 'dict', 'set', 'dict_keys', 'dict_items'].includes(typeName(value));
}

function setFilter(name: string, combine: (a: Value[], b: Value[]) => Value[]): Callable {
  return define(name, ['lst1', 'lst2'], (a, b) => {
    if (isHashable(a) && isHashable(b)) return new PySet(combine(toList(a), toList(b)));
    if (textOf(b) === undefined) return unique(combine(toList(a), toList(b)));
    if (name !== 'intersect' && name !== 'difference') throw wrongType(b, 'a list');
    // Against a string, membership means being a substring.
    return unique(toList(a).filter((item) => contains(b, item) === (name === 'intersect')));
  });
}

/** Python's `in` for a list, in constant time for strings. */
class Members {
  private readonly texts = new Set<string>();
  private readonly others: Value[] = [];

  add(item: Value): void {
    const found = textOf(item);
    if (found === undefined) this.others.push(item);
    else this.texts.add(found);
  }

  has(item: Value): boolean {
    const found = textOf(item);
    return found === undefined ? includes(this.others, item) : this.texts.has(found);
  }
}

function memberOf(items: Value[]): (item: Value) => boolean {
  const members = new Members();
  for (const item of items) members.add(item);
  return (item) => members.has(item);
}

function without(items: Value[], unwanted: Value[]): Value[] {
  const isUnwanted = memberOf(unwanted);
  return items.filter((item) => !isUnwanted(item));
}

function unique(items: Value[]): Value[] {
  const seen = new Members();
  return items.filter((item) => {
    if (seen.has(item)) return false;
    seen.add(item);
    return true;
  });
}

function extreme(name: string, values: Value, operator: '<' | '>'): Value {
  const items = toList(values);
  if (items.length === 0) throw new PyError('ValueError', `${name}() arg is an empty sequence`);
  const sign = operator === '<' ? -1 : 1;
  return items.reduce((best, item) => (sign * compare(item, best, operator) > 0 ? item : best));
}

function average(values: Value): Value {
  if (isHashable(values)) return new Float(toFloat(values));
  const items = toList(values);
  const total = items.reduce((sum, item) => arithmetic('+', sum, item), 0);
  return arithmetic('/', total, items.length);
}

function isNested(value: Value): boolean {
  return textOf(value) === undefined && isIterable(value);
}

function flatten(data: Value, levels: number, keepNulls: boolean, ancestors: Value[]): Value[] {
  if (ancestors.includes(data)) throw new PyError('RecursionError', 'Reference cycle detected. Check input list.');
  return toList(data).flatMap((item) => {
    if (!keepNulls && includes([null, 'None', 'null'], item)) return [];
    return levels >= 1 && isNested(item) ? flatten(item, levels - 1, keepNulls, [...ancestors, data]) : [item];
  });
}

function countTrue(items: Value): number {
  return toList(items).filter(truthy).length;
}

function compareLists(before: Value, after: Value): Dict {
  const [added, removed] = [without(toList(after), toList(before)), without(toList(before), toList(after))];
  return dict({ new: added.length > 0 ? added : undefined, old: removed.length > 0 ? removed : undefined });
}
