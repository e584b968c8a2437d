import { Dict, equals, PyError, PySet, repr, Tuple, truthy, type Value } from '@brine/values';
import { checkListLength } from '../limits.ts';
import { binder, NO_KEYWORDS } from '../python/callable.ts';
import { buildDict, contains, DictView, difference, iterate, sortValues, toList } from '../python/collections.ts';
import { asIndex } from '../python/convert.ts';
import { callValue, typeError, valueError } from '../python/object.ts';
import { type Method, type MethodEntry, methodsOf } from './method.ts';

/** Declares a method that changes its object and gives None. */
function changing<Self, Values extends readonly Value[]>(change: (self: Self, ...values: Values) => unknown) {
  return (self: Self, ...values: Values): null => {
    change(self, ...values);
    return null;
  };
}

function searches<Self>(
  itemsOf: (self: Self) => readonly Value[],
  absent: (item: Value) => string,
): MethodEntry<Self>[] {
  const method = methodsOf<Self>();
  return [
    method('count', ['value'], (self, value) => itemsOf(self).filter((item) => equals(item, value)).length),
    method('index', ['value', ['start', 0], ['stop', Number.MAX_SAFE_INTEGER]], (self, value, start, stop) => {
      const items = itemsOf(self);
      const index = items.slice(asIndex(start), asIndex(stop)).findIndex((item) => equals(item, value));
      if (index < 0) throw valueError(absent(value));
      return index + (asIndex(start) < 0 ? Math.max(0, items.length + asIndex(start)) : asIndex(start));
    }),
  ];
}

export const TUPLE_METHODS = new Map(
  searches<Tuple>(
    (tuple) => tuple.items,
    () => 'tuple.index(x): x not in tuple',
  ),
);
export const RANGE_METHODS = new Map(searches<Value>(toList, (item) => `${repr(item)} is not in range`));

function extend(list: Value[], source: Value): void {
  const items = toList(source);
  checkListLength(list.length + items.length);
  for (const item of items) list.push(item);
}

function popItem(list: Value[], position: Value): Value {
  const index = asIndex(position);
  if (list.at(index) !== undefined) return list.splice(index, 1)[0] as Value;
  throw new PyError('IndexError', list.length === 0 ? 'pop from empty list' : 'pop index out of range');
}

function removeItem(list: Value[], value: Value): void {
  const index = list.findIndex((item) => equals(item, value));
  if (index < 0) throw valueError('list.remove(x): x not in list');
  list.splice(index, 1);
}

const bindSort = binder('sort', [
  ['key', null],
  ['reverse', false],
] as const);

const sortInPlace: Method<Value[]> = (list, args, kwargs, context) => {
  if (args.length > 0) throw typeError('sort() takes no positional arguments');
  const [key, reverse] = bindSort(args, kwargs);
  const keyOf = (item: Value): Value => (key === null ? item : callValue(key, [item], NO_KEYWORDS, context));
  for (const [index, item] of sortValues(list, keyOf, truthy(reverse)).entries()) list[index] = item;
  return null;
};

const listMethod = methodsOf<Value[]>();

export const LIST_METHODS = new Map([
  ...searches<Value[]>(
    (list) => list,
    (item) => `${repr(item)} is not in list`,
  ),
  listMethod(
    'append',
    ['object'],
    changing((list, item) => checkListLength(list.push(item))),
  ),
  listMethod('extend', ['iterable'], changing(extend)),
  listMethod(
    'insert',
    ['index', 'object'],
    changing((list, index, item) => list.splice(asIndex(index), 0, item)),
  ),
  listMethod('remove', ['value'], changing(removeItem)),
  listMethod(
    'reverse',
    [],
    changing((list) => list.reverse()),
  ),
  listMethod(
    'clear',
    [],
    changing((list) => list.splice(0)),
  ),
  listMethod('pop', [['index', -1]], popItem),
  listMethod('copy', [], (list) => list.slice()),
  ['sort', sortInPlace],
]);

function missingKey(key: Value): never {
  throw new PyError('KeyError', repr(key));
}

function popKey(dict: Dict, key: Value, [fallback, surplus]: Value[]): Value {
  if (surplus !== undefined) throw typeError('pop expected at most 2 arguments');
  const value = dict.size > 0 && dict.has(key) ? dict.pop(key) : fallback;
  return value === undefined ? missingKey(key) : value;
}

function popEntry(dict: Dict, last: Value): Tuple {
  const key = dict.keys().at(truthy(last) ? -1 : 0);
  return key === undefined ? missingKey('popitem(): dictionary is empty') : new Tuple([key, popKey(dict, key, [])]);
}

function moveToEnd(dict: Dict, key: Value, last: Value): void {
  const value = popKey(dict, key, []);
  const others = [...dict];
  if (!truthy(last)) dict.clear();
  dict.set(key, value).update(others);
}

const dictMethod = methodsOf<Dict>();

export const DICT_METHODS = new Map([
  ...(['keys', 'values', 'items'] as const).map((part) => dictMethod(part, [], (dict) => new DictView(dict, part))),
  dictMethod('get', ['key', ['default', null]], (dict, key, fallback) => {
    const value = dict.get(key);
    return value === undefined ? fallback : value;
  }),
  dictMethod('setdefault', ['key', ['default', null]], (dict, key, fallback) => {
    if (!dict.has(key)) dict.set(key, fallback);
    return dict.get(key) as Value;
  }),
  dictMethod(
    'update',
    ['*args', '**kwargs'],
    changing((dict, args, kwargs) => dict.update(buildDict(args, kwargs))),
  ),
  dictMethod(
    'clear',
    [],
    changing((dict) => dict.clear()),
  ),
  dictMethod('pop', ['key', '*default'], popKey),
  dictMethod('popitem', [['last', true]], popEntry),
  dictMethod('copy', [], (dict) => dict.copy()),
  dictMethod(
    'fromkeys',
    ['iterable', ['value', null]],
    (_, keys, value) => new Dict(toList(keys).map((key) => [key, value])),
  ),
]);

export const ORDERED_DICT_METHODS = new Map([
  ...DICT_METHODS,
  dictMethod('move_to_end', ['key', ['last', true]], changing(moveToEnd)),
]);

function union(a: Value, b: Value): PySet {
  return new PySet([...iterate(a), ...iterate(b)]);
}

function isSubset(a: Value, b: Value): boolean {
  return difference(a, b).size === 0;
}

const setMethod = methodsOf<PySet>();

/** An operation that gives a new set, and its twin that changes the set. */
function setOperation(name: string, inPlace: string, combine: (a: Value, b: Value) => PySet): MethodEntry<PySet>[] {
  const apply = (set: PySet, others: Value[]): PySet => others.reduce<PySet>(combine, new PySet(set));
  return [
    setMethod(name, ['*others'], apply),
    setMethod(
      inPlace,
      ['*others'],
      changing((set, others) => refill(set, apply(set, others))),
    ),
  ];
}

function refill(set: PySet, items: Iterable<Value>): void {
  for (const item of set) set.delete(item);
  for (const item of items) set.add(item);
}

export const VIEW_METHODS = new Map([
  methodsOf<Value>()('isdisjoint', ['other'], (self, other) => !toList(other).some((item) => contains(self, item))),
]);

export const SET_METHODS = new Map<string, Method<PySet>>([
  ...VIEW_METHODS,
  ...setOperation('union', 'update', union),
  ...setOperation('difference', 'difference_update', difference),
  ...setOperation('intersection', 'intersection_update', (a, b) => difference(a, difference(a, b))),
  ...setOperation('symmetric_difference', 'symmetric_difference_update', (a, b) => {
    const other = toList(b);
    return union(difference(a, other), difference(other, a));
  }),
  setMethod('issubset', ['other'], isSubset),
  setMethod('issuperset', ['other'], (set, other) => isSubset(other, set)),
  setMethod(
    'add',
    ['element'],
    changing((set, item) => set.add(item)),
  ),
  setMethod(
    'discard',
    ['element'],
    changing((set, item) => set.delete(item)),
  ),
  setMethod(
    'remove',
    ['element'],
    changing((set, item) => set.delete(item) || missingKey(item)),
  ),
  setMethod(
    'clear',
    [],
    changing((set) => refill(set, [])),
  ),
  setMethod('copy', [], (set) => new PySet(set)),
  setMethod('pop', [], (set) => {
    const [first = missingKey('pop from an empty set')] = set;
    set.delete(first);
    return first;
  }),
]);
