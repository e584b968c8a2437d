import {
  asBuffer,
  Float,
  type Int,
  int,
  numeric,
  repr,
  toDouble,
  truncateFloat,
  typeName,
  type Value,
} from '@brine/values';
import { textOf } from './markup.ts';
import { typeError, valueError } from './object.ts';
import { strip } from './text.ts';
import { Undefined } from './undefined.ts';

/** A TypeError, unless the value is undefined: then its own message says more. */
export function wrongType(value: Value, message: string): never {
  if (value instanceof Undefined && value.strict) value.fail();
  throw typeError(message);
}

/** An int or bool as an int; undefined for anything else. */
export function integerOf(value: Value): Int | undefined {
  return value instanceof Float ? undefined : numeric(value);
}

/** An argument that must be an integer, such as a count or a position. */
export function asIndex(value: Value): number {
  return Number(
    integerOf(value) ?? wrongType(value, `'${typeName(value)}' object cannot be interpreted as an integer`),
  );
}

/** An argument that must be a string. */
export function asText(value: Value): string {
  return textOf(value) ?? wrongType(value, `must be str, not ${typeName(value)}`);
}

export function asOptionalText(value: Value): string | null {
  return value === null ? null : asText(value);
}

/** Python reads any script's digits. Unicode lays each script's out from zero to nine. */
function numeralOf(value: Value): string | undefined {
  const text = value instanceof Uint8Array ? asBuffer(value).toString('latin1') : textOf(value);
  if (text === undefined) return undefined;
  return strip(text).replace(/(?![0-9])\p{Nd}/gu, (digit) => {
    const code = digit.codePointAt(0) as number;
    let zero = code;
    while (/\p{Nd}/u.test(String.fromCodePoint(zero - 1))) zero--;
    return String((code - zero) % 10);
  });
}

const PREFIXES = new Map([
  ['0b', 2],
  ['0o', 8],
  ['0x', 16],
]);
/** Python's own limit. */
const MAX_DIGITS = 4300;

function parseInteger(numeral: string, base: number): Int | undefined {
  let digits = numeral.toLowerCase().replace(/^[-+]/, '');
  const announced = PREFIXES.get(digits.slice(0, 2));
  const radix = base || (announced ?? 10);
  if (announced === radix) digits = digits.slice(2).replace(/^_/, '');
  else if (base === 0 && /^0.*[1-9]/.test(digits)) return undefined;
  if (digits.length > MAX_DIGITS || !/^[\da-z]+(?:_[\da-z]+)*$/.test(digits)) return undefined;
  let total = 0n;
  for (const char of digits.replaceAll('_', '')) {
    const digit = Number.parseInt(char, radix);
    if (Number.isNaN(digit)) return undefined;
    total = total * BigInt(radix) + BigInt(digit);
  }
  return int(numeral.startsWith('-') ? -total : total);
}

/** Python's `int(value)`. `base` applies to text only. */
export function toInt(value: Value, base = 10): Int {
  if (value instanceof Undefined) value.fail();
  if (value instanceof Float) return truncateFloat(value.value);
  const numeral = numeralOf(value);
  if (numeral === undefined) {
    const kinds = 'a string, a bytes-like object or a real number';
    return numeric(value) ?? wrongType(value, `int() argument must be ${kinds}, not '${typeName(value)}'`);
  }
  if (base !== 0 && (base < 2 || base > 36)) throw valueError('int() base must be >= 2 and <= 36, or 0');
  const result = parseInteger(numeral, base);
  if (result === undefined) throw valueError(`invalid literal for int() with base ${base}: ${repr(value)}`);
  return result;
}

const DIGITS = String.raw`\d+(?:_\d+)*`;
const DECIMAL = new RegExp(String.raw`^[-+]?(?:${DIGITS}(?:\.(?:${DIGITS})?)?|\.${DIGITS})(?:e[-+]?${DIGITS})?$`, 'i');

/** Python's `float(value)`. */
export function toFloat(value: Value): number {
  if (value instanceof Undefined) value.fail();
  const numeral = numeralOf(value);
  if (numeral === undefined) {
    return toDouble(
      numeric(value) ??
        wrongType(value, `float() argument must be a string or a real number, not '${typeName(value)}'`),
    );
  }
  if (DECIMAL.test(numeral)) return Number(numeral.replaceAll('_', ''));
  if (/^[-+]?inf(?:inity)?$/i.test(numeral)) return numeral.startsWith('-') ? -Infinity : Infinity;
  if (/^[-+]?nan$/i.test(numeral)) return Number.NaN;
  throw valueError(`could not convert string to float: ${repr(value)}`);
}
