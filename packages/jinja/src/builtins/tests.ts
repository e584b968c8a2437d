import { Dict, equals, Float, isInt, numeric, PySet, str, type Value } from '@brine/values';
import { type Callable, define, defineWithContext } from '../python/callable.ts';
import { DictView, isIterable, sizeOf } from '../python/collections.ts';
import { isHtml, Markup, textOf } from '../python/markup.ts';
import { protocolOf } from '../python/object.ts';
import { arithmetic, COMPARISONS } from '../python/operators.ts';
import { isLower, isUpper } from '../python/text.ts';
import { Undefined } from '../python/undefined.ts';

function predicate(name: string, holds: (value: Value) => boolean): Callable {
  return define(name, ['value'], holds);
}

function leaves(value: Value, divisor: Value, remainder: number): boolean {
  return equals(arithmetic('%', value, divisor), remainder);
}

/** Anything with a length and items, which includes strings and dicts. */
function isSequence(value: Value): boolean {
  if (value instanceof Undefined) return !value.strict;
  if (value instanceof PySet || value instanceof DictView) return false;
  const object = value instanceof Markup ? undefined : protocolOf(value);
  return sizeOf(value) !== undefined && (!object || object.item !== undefined);
}

const COMPARISON_NAMES = [
  ['==', 'eq', 'equalto'],
  ['!=', 'ne'],
  ['<', 'lt', 'lessthan'],
  ['<=', 'le'],
  ['>', 'gt', 'greaterthan'],
  ['>=', 'ge'],
] as const;

export const TESTS: readonly Callable[] = [
  ...COMPARISON_NAMES.flatMap((names) => names.map((name) => define(name, ['a', 'b'], COMPARISONS[names[0]]))),
  define('in', ['value', 'seq'], COMPARISONS.in),
  define('sameas', ['value', 'other'], (value, other) => value === other),
  define('divisibleby', ['value', 'num'], (value, divisor) => leaves(value, divisor, 0)),
  predicate('odd', (value) => leaves(value, 2, 1)),
  predicate('even', (value) => leaves(value, 2, 0)),
  predicate('defined', (value) => !(value instanceof Undefined)),
  predicate('undefined', (value) => value instanceof Undefined),
  predicate('none', (value) => value === null),
  predicate('boolean', (value) => typeof value === 'boolean'),
  predicate('true', (value) => value === true),
  predicate('false', (value) => value === false),
  predicate('integer', isInt),
  predicate('float', (value) => value instanceof Float),
  predicate('number', (value) => numeric(value) !== undefined),
  predicate('string', (value) => textOf(value) !== undefined),
  predicate('lower', (value) => isLower(str(value))),
  predicate('upper', (value) => isUpper(str(value))),
  predicate('mapping', (value) => value instanceof Dict),
  predicate('sequence', isSequence),
  predicate('iterable', isIterable),
  predicate('callable', (value) => protocolOf(value)?.call !== undefined),
  predicate('escaped', isHtml),
  defineWithContext('filter', ['value'], ({ filters }, name) => new PySet(filters.keys()).has(name)),
  defineWithContext('test', ['value'], ({ tests }, name) => new PySet(tests.keys()).has(name)),
];
