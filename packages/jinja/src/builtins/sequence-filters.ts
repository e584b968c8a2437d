import { Dict, equals, PyError, PySet, str, Tuple, truthy, typeName, type Value } from '@brine/values';
import { LIMITS, limitError } from '../limits.ts';
import { getItem } from '../methods/access.ts';
import { joinTexts } from '../methods/string.ts';
import { type Callable, define, defineWithContext } from '../python/callable.ts';
import {
  DictView,
  Group,
  isIterable,
  isOrdered,
  iterate,
  lengthOf,
  sortValues,
  toList,
} from '../python/collections.ts';
import { asIndex, wrongType } from '../python/convert.ts';
import { escapeHtml, isHtml, Markup, textLike, textOf } from '../python/markup.ts';
import { randomBelow } from '../python/numbers.ts';
import { PyIterator, typeError } from '../python/object.ts';
import { arithmetic } from '../python/operators.ts';
import { reverseText } from '../python/text.ts';
import { Undefined } from '../python/undefined.ts';
import { runtimeError } from '../runtime/scope.ts';
import type { CallContext } from '../types.ts';
import { attributeGetter, type Getter, SELECTORS } from './selectors.ts';

export function entriesOf(value: Value): [Value, Value][] {
  if (value instanceof Dict) return [...value];
  if (value instanceof Undefined) value.fail();
  throw new PyError('AttributeError', `'${typeName(value)}' object has no attribute 'items'`);
}

function sortKey(context: CallContext, attribute: Value, caseSensitive: Value, fallback?: Value): Getter {
  const get = attributeGetter(context, attribute, fallback);
  if (truthy(caseSensitive)) return get;
  return (item) => {
    const key = get(item);
    return textOf(key)?.toLowerCase() ?? key;
  };
}

/** Keys are lists, so equal values that have no order, such as None, do not fail. */
function sort(context: CallContext, items: Value, reverse: Value, caseSensitive: Value, attribute: Value): Value[] {
  const keys = (textOf(attribute)?.split(',') ?? [attribute]).map((path) => sortKey(context, path, caseSensitive));
  return sortValues(toList(items), (item) => keys.map((key) => key(item)), asIndex(reverse) !== 0);
}

function dictSort(context: CallContext, dict: Value, caseSensitive: Value, by: Value, reverse: Value): Value[] {
  if (by !== 'key' && by !== 'value') throw runtimeError('You can only sort by either "key" or "value"');
  const pairs = entriesOf(dict).map((entry) => new Tuple(entry));
  return sortValues(pairs, sortKey(context, by === 'key' ? 0 : 1, caseSensitive), asIndex(reverse) !== 0);
}

function groupBy(context: CallContext, items: Value, attribute: Value, fallback: Value, caseSensitive: Value): Value[] {
  const keyOf = sortKey(context, attribute, caseSensitive, fallback);
  const groups: { key: Value; members: Value[] }[] = [];
  for (const item of sortValues(toList(items), keyOf)) {
    const [key, last] = [keyOf(item), groups.at(-1)];
    if (last && equals(last.key, key)) last.members.push(item);
    else groups.push({ key, members: [item] });
  }
  const labelOf = attributeGetter(context, attribute, fallback);
  return groups.map(({ members }) => new Group([labelOf(members[0] as Value), members]));
}

function* unique(items: Value, keyOf: Getter): Iterable<Value> {
  const seen = new PySet();
  for (const item of iterate(items)) {
    const key = keyOf(item);
    if (seen.has(key)) continue;
    seen.add(key);
    yield item;
  }
}

const KEYED = ['value', ['case_sensitive', false], ['attribute', null]] as const;

function extreme(name: string, beats: '<' | '>'): Callable {
  return defineWithContext(name, KEYED, (context, items, caseSensitive, attribute) => {
    const keyOf = sortKey(context, attribute, caseSensitive);
    const keyed = toList(items).map((item) => ({ item, key: keyOf(item) }));
    if (keyed.length === 0) return emptySequence(context, 'aggregated');
    return keyed.reduce((best, next) => (isOrdered(beats, next.key, best.key) ? next : best)).item;
  });
}

function emptySequence(context: CallContext, which: string): Undefined {
  return new Undefined(context.strict, `No ${which} item, sequence was empty.`);
}

function join(context: CallContext, items: Value, separator: Value, attribute: Value): Value {
  const parts = toList(items).map(attributeGetter(context, attribute));
  const html = context.autoescape && (isHtml(separator) || parts.some(isHtml));
  const textFor = html ? escapeHtml : str;
  const text = joinTexts(parts.map(textFor), textFor(separator));
  return html ? new Markup(text) : text;
}

function sum(context: CallContext, items: Value, attribute: Value, start: Value): Value {
  if (textOf(start) !== undefined) throw typeError("sum() can't sum strings [use ''.join(seq) instead]");
  return toList(items)
    .map(attributeGetter(context, attribute))
    .reduce((total, item) => arithmetic('+', total, item), start);
}

function isReversible(value: Value): boolean {
  return !(value instanceof PyIterator || value instanceof PySet) && isIterable(value);
}

function first(context: CallContext, items: Value): Value {
  const { done, value } = iterate(items)[Symbol.iterator]().next();
  return done ? emptySequence(context, 'first') : value;
}

function last(context: CallContext, items: Value): Value {
  if (!isReversible(items)) wrongType(items, `'${typeName(items)}' object is not reversible`);
  const item = toList(items).at(-1);
  if (item === undefined) return emptySequence(context, 'last');
  return typeof item === 'string' ? textLike(items, item) : item;
}

function reverse(value: Value): Value {
  const text = textOf(value);
  if (text !== undefined) return textLike(value, reverseText(text));
  if (!isIterable(value)) throw runtimeError('argument must be iterable');
  const items = toList(value).reverse();
  return isReversible(value)
    ? new PyIterator(items, Array.isArray(value) ? 'list_reverseiterator' : 'reversed')
    : items;
}

function random(context: CallContext, items: Value): Value {
  const length = lengthOf(items);
  if (length === 0) return emptySequence(context, 'random');
  if (items instanceof PySet || items instanceof DictView)
    throw typeError(`'${typeName(items)}' object is not subscriptable`);
  return getItem(items, randomBelow(length), context);
}

function* batch(items: Value, size: Value, filler: Value): Iterable<Value> {
  let row: Value[] = [];
  for (const item of iterate(items)) {
    if (equals(row.length, size)) {
      yield row;
      row = [];
    }
    row.push(item);
  }
  if (row.length === 0) return;
  const short = filler !== null && isOrdered('<', row.length, size);
  yield short ? arithmetic('+', row, arithmetic('*', [filler], arithmetic('-', size, row.length))) : row;
}

/** The earlier columns take one extra item each, until none is left over. */
function* columns(source: Value, slices: Value, filler: Value): Iterable<Value> {
  const items = toList(source);
  const size = asIndex(arithmetic('//', items.length, slices));
  const count = asIndex(slices);
  if (count > LIMITS.rangeItems) throw limitError('slices', LIMITS.rangeItems);
  for (let index = 0, start = 0; index < count; index++) {
    const longer = index < items.length % count;
    const column = items.slice(start, start + size + (longer ? 1 : 0));
    start += column.length;
    yield longer || filler === null ? column : [...column, filler];
  }
}

function* pairs(value: Value): Iterable<Value> {
  if (value instanceof Undefined) return;
  if (!(value instanceof Dict)) throw typeError('Can only get item pairs from a mapping.');
  yield* new DictView(value, 'items').iterate();
}

export const SEQUENCE_FILTERS: readonly Callable[] = [
  ...SELECTORS,
  extreme('min', '<'),
  extreme('max', '>'),
  define('list', ['value'], toList),
  define('reverse', ['value'], reverse),
  define('items', ['value'], (value) => new PyIterator(pairs(value))),
  define('batch', ['value', 'linecount', ['fill_with', null]], (...values) => new PyIterator(batch(...values))),
  define('slice', ['value', 'slices', ['fill_with', null]], (...values) => new PyIterator(columns(...values))),
  defineWithContext('first', ['seq'], first),
  defineWithContext('last', ['seq'], last),
  defineWithContext('random', ['seq'], random),
  defineWithContext('join', ['value', ['d', ''], ['attribute', null]], join),
  defineWithContext('sum', ['iterable', ['attribute', null], ['start', 0]], sum),
  defineWithContext('sort', ['value', ['reverse', false], ['case_sensitive', false], ['attribute', null]], sort),
  defineWithContext('dictsort', ['value', ['case_sensitive', false], ['by', 'key'], ['reverse', false]], dictSort),
  defineWithContext('groupby', ['value', 'attribute', ['default', null], ['case_sensitive', false]], groupBy),
  defineWithContext(
    'unique',
    KEYED,
    (context, items, caseSensitive, attribute) =>
      new PyIterator(unique(items, sortKey(context, attribute, caseSensitive))),
  ),
];
