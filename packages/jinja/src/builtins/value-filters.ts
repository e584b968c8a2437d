import {
  Float,
  formatValue,
  numeric,
  PyError,
  prettyRepr,
  truncateFloat,
  truthy,
  typeName,
  type Value,
} from '@brine/values';
import { findAttribute, missing } from '../methods/access.ts';
import { type Callable, define, defineWithContext } from '../python/callable.ts';
import { lengthOf } from '../python/collections.ts';
import { asIndex, asText, integerOf, toFloat, toInt, wrongType } from '../python/convert.ts';
import { textOf } from '../python/markup.ts';
import { round } from '../python/numbers.ts';
import { applySign, arithmetic } from '../python/operators.ts';
import { Undefined } from '../python/undefined.ts';
import { runtimeError } from '../runtime/scope.ts';

/** Gives undefined when `convert` raises one of these Python errors. */
function attempt<T>(kinds: readonly string[], convert: () => T): T | undefined {
  try {
    return convert();
  } catch (error) {
    if (error instanceof PyError && kinds.includes(error.kind)) return undefined;
    throw error;
  }
}

const UNCONVERTIBLE = ['TypeError', 'ValueError'];

function intFilter(value: Value, fallback: Value, base: Value): Value {
  return (
    attempt(UNCONVERTIBLE, () => toInt(value, textOf(value) === undefined ? 10 : asIndex(base))) ??
    attempt([...UNCONVERTIBLE, 'OverflowError'], () => truncateFloat(toFloat(value))) ??
    fallback
  );
}

function absolute(value: Value): Value {
  if (value instanceof Float) return new Float(Math.abs(value.value));
  const number = numeric(value) ?? wrongType(value, `bad operand type for abs(): '${typeName(value)}'`);
  return number < 0 ? applySign('-', number) : number;
}

function roundFilter(value: Value, precision: Value, method: Value): Value {
  if (method === 'ceil' || method === 'floor') {
    const unit = arithmetic('**', 10, precision);
    const scaled = arithmetic('*', value, unit);
    const whole = scaled instanceof Float ? truncateFloat(Math[method](scaled.value)) : integerOf(scaled);
    return arithmetic('/', whole ?? wrongType(scaled, `must be real number, not ${typeName(scaled)}`), unit);
  }
  if (method !== 'common') throw runtimeError('method must be common, ceil or floor');
  const number = value instanceof Float ? value : integerOf(value);
  if (number === undefined) wrongType(value, `type ${typeName(value)} doesn't define __round__ method`);
  return precision === null ? toInt(round(number, 0)) : round(number, asIndex(precision));
}

function fileSize(value: Value, binary: Value): string {
  const size = toFloat(value);
  const base = truthy(binary) ? 1024 : 1000;
  if (size === 1) return '1 Byte';
  if (size < base) return `${truncateFloat(size)} Bytes`;
  const prefixes = truthy(binary) ? 'KMGTPEZY' : 'kMGTPEZY';
  const unitOf = (index: number): bigint => BigInt(base) ** BigInt(index + 2);
  let index = 0;
  while (index < prefixes.length - 1 && !(size < unitOf(index))) index++;
  const amount = formatValue(new Float((base * size) / Number(unitOf(index))), '.1f');
  return `${amount} ${prefixes[index]}${truthy(binary) ? 'iB' : 'B'}`;
}

const fallBack = define('default', ['value', ['default_value', ''], ['boolean', false]], (value, fallback, boolean) =>
  value instanceof Undefined || (truthy(boolean) && !truthy(value)) ? fallback : value,
);
const length = define('length', ['obj'], lengthOf);

export const VALUE_FILTERS: readonly Callable[] = [
  fallBack,
  fallBack.alias('d'),
  length,
  length.alias('count'),
  define('abs', ['x'], absolute),
  define('int', ['value', ['default', 0], ['base', 10]], intFilter),
  define(
    'float',
    ['value', ['default', new Float(0)]],
    (value, fallback) => attempt(UNCONVERTIBLE, () => new Float(toFloat(value))) ?? fallback,
  ),
  define('round', ['value', ['precision', 0], ['method', 'common']], roundFilter),
  define('filesizeformat', ['value', ['binary', false]], fileSize),
  define('pprint', ['value'], (value) => prettyRepr(value)),
  defineWithContext('attr', ['obj', 'name'], (context, object, name) => {
    const attribute = findAttribute(object, asText(name), context);
    return attribute === undefined ? missing(object, name, context) : attribute;
  }),
];
