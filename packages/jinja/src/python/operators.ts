import {
  asBuffer,
  equals,
  Float,
  int,
  numeric,
  PySet,
  percentFormat,
  sequenceItems,
  Tuple,
  toDouble,
  typeName,
  type Value,
} from '@brine/values';
import { checkListLength, checkTextLength } from '../limits.ts';
import type { ComparisonOperator } from '../syntax/ast.ts';
import { contains, difference, isOrdered } from './collections.ts';
import { integerOf } from './convert.ts';
import { escapeHtml, isHtml, Markup, textLike, textOf } from './markup.ts';
import { floatArithmetic, integerArithmetic } from './numbers.ts';
import { type ArithmeticOperator, protocolOf, typeError } from './object.ts';
import { repeat } from './text.ts';
import { Undefined } from './undefined.ts';

export function arithmetic(operator: ArithmeticOperator, a: Value, b: Value): Value {
  const x = numeric(a);
  const y = numeric(b);
  if (x !== undefined && y !== undefined) {
    const float = a instanceof Float || b instanceof Float;
    return float ? floatArithmetic(operator, toDouble(x), toDouble(y)) : integerArithmetic(operator, x, y);
  }
  return (
    sequenceArithmetic(operator, a, b) ??
    protocolOf(a)?.operate?.(operator, b, false) ??
    protocolOf(b)?.operate?.(operator, a, true) ??
    unsupported(operator, a, b)
  );
}

function sequenceArithmetic(operator: ArithmeticOperator, a: Value, b: Value): Value | undefined {
  if (operator === '+') return concatenate(a, b);
  if (operator === '*') return multiply(a, b) ?? multiply(b, a);
  if (operator === '-') return a instanceof PySet && b instanceof PySet ? difference(a, b) : undefined;
  if (operator !== '%') return undefined;
  if (typeof a === 'string') return percentFormat(a, b);
  if (!(a instanceof Markup)) return undefined;
  return new Markup(percentFormat(a.text, b, (text, value) => (isHtml(value) ? text : escapeHtml(text))));
}

function concatenate(a: Value, b: Value): Value | undefined {
  if (typeof a === 'string' && typeof b === 'string') {
    checkTextLength(a.length + b.length);
    return a + b;
  }
  if (
    (a instanceof Markup || b instanceof Markup) &&
    [a, b].every((side) => typeof side === 'string' || isHtml(side))
  ) {
    return new Markup(concatenate(escapeHtml(a), escapeHtml(b)) as string);
  }
  if (a instanceof Uint8Array && b instanceof Uint8Array) {
    checkTextLength(a.length + b.length);
    return Buffer.concat([a, b]);
  }
  const [left, right] = [sequenceItems(a), sequenceItems(b)];
  if (!left || !right || Array.isArray(a) !== Array.isArray(b)) return undefined;
  checkListLength(left.length + right.length);
  return Array.isArray(a) ? left.concat(right) : new Tuple(left.concat(right));
}

function multiply(sequence: Value, times: Value): Value | undefined {
  const count = Number(integerOf(times));
  if (Number.isNaN(count)) return undefined;
  const text = textOf(sequence);
  if (text !== undefined) return textLike(sequence, repeat(text, count));
  if (sequence instanceof Uint8Array)
    return Buffer.from(repeat(asBuffer(sequence).toString('latin1'), count), 'latin1');
  const items = sequenceItems(sequence);
  if (!items) return undefined;
  const length = items.length * Math.max(0, count);
  checkListLength(length);
  const repeated = Array.from({ length }, (_, index) => items[index % items.length] as Value);
  return sequence instanceof Tuple ? new Tuple(repeated) : repeated;
}

function unsupported(operator: ArithmeticOperator, a: Value, b: Value): never {
  const [left, right] = [typeName(a), typeName(b)];
  const sequences = ['str', 'list', 'tuple'];
  if (operator === '+' && sequences.includes(left))
    throw typeError(`can only concatenate ${left} (not "${right}") to ${left}`);
  if (operator === '*' && (sequences.includes(left) || sequences.includes(right))) {
    throw typeError(`can't multiply sequence by non-int of type '${sequences.includes(left) ? right : left}'`);
  }
  throw typeError(
    `unsupported operand type(s) for ${operator === '**' ? '** or pow()' : operator}: '${left}' and '${right}'`,
  );
}

export function applySign(sign: '-' | '+', value: Value): Value {
  if (value instanceof Float) return sign === '-' ? new Float(-value.value) : value;
  const number = integerOf(value);
  if (number !== undefined) return sign === '-' ? int(-BigInt(number)) : number;
  if (value instanceof Undefined) value.fail();
  throw typeError(`bad operand type for unary ${sign}: '${typeName(value)}'`);
}

export const COMPARISONS: Readonly<Record<ComparisonOperator, (a: Value, b: Value) => boolean>> = {
  '==': equals,
  '!=': (a, b) => !equals(a, b),
  '<': (a, b) => isOrdered('<', a, b),
  '<=': (a, b) => isOrdered('<=', a, b),
  '>': (a, b) => isOrdered('>', a, b),
  '>=': (a, b) => isOrdered('>=', a, b),
  in: (a, b) => contains(b, a),
  'not in': (a, b) => !contains(b, a),
};
