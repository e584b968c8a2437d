import { type Int, int, PyError } from './model.ts';
import { reprFloat } from './repr.ts';

/** Python's `float(number)`. */
export function toDouble(number: number | bigint): number {
  if (typeof number === 'number') return number;
  const double = Number(number);
  if (!Number.isFinite(double)) throw new PyError('OverflowError', 'int too large to convert to float');
  return double;
}

/** Python's `int(float)`. */
export function truncateFloat(value: number): Int {
  if (Number.isNaN(value)) throw new PyError('ValueError', 'cannot convert float NaN to integer');
  if (!Number.isFinite(value)) throw new PyError('OverflowError', 'cannot convert float infinity to integer');
  return int(BigInt(Math.trunc(value)));
}

/** Python's `round(value, places)`. */
export function roundFloat(value: number, places: number): number {
  if (!Number.isFinite(value) || places > 330) return value;
  const size = places < -310 ? 0 : Number(`${scaled(Math.abs(value), places)}e${-places}`);
  return isNegative(value) ? -size : size;
}

export function isNegative(value: number): boolean {
  return value < 0 || Object.is(value, -0);
}

/** `size * 10 ** places`, rounded half to even on the exact binary value. `toFixed` rounds halves up. */
function scaled(size: number, places: number): bigint {
  let [mantissa, shift] = [size, 0n];
  for (; !Number.isInteger(mantissa); shift++) mantissa *= 2;
  const power = 10n ** BigInt(Math.abs(places));
  const numerator = BigInt(mantissa) * (places > 0 ? power : 1n);
  const denominator = (places < 0 ? power : 1n) << shift;
  const quotient = numerator / denominator;
  const twiceRest = (numerator % denominator) * 2n;
  return twiceRest > denominator || (twiceRest === denominator && quotient % 2n === 1n) ? quotient + 1n : quotient;
}

function fixed(size: number, places: number): string {
  const digits = String(scaled(size, places)).padStart(places + 1, '0');
  return places === 0 ? digits : `${digits.slice(0, -places)}.${digits.slice(-places)}`;
}

function scientific(size: number, places: number): { mantissa: string; exponent: number } {
  let exponent = Number(size.toExponential(30).split('e')[1]);
  let digits = String(scaled(size, places - exponent)).padStart(places + 1, '0');
  if (digits.length > places + 1) [digits, exponent] = [digits.slice(0, -1), exponent + 1];
  return { mantissa: places === 0 ? digits : `${digits[0]}.${digits.slice(1)}`, exponent };
}

function exponentSuffix(exponent: number): string {
  return `e${exponent < 0 ? '-' : '+'}${String(Math.abs(exponent)).padStart(2, '0')}`;
}

/** The `g` format. With no type letter, Python turns to an exponent one digit sooner and keeps a `.0`. */
function general(size: number, precision: number, alternate: boolean, untyped: boolean): string {
  const { mantissa, exponent } = scientific(size, precision - 1);
  const trim = (text: string): string => (alternate || !text.includes('.') ? text : text.replace(/\.?0*$/, ''));
  if (exponent < -4 || exponent >= precision - (untyped ? 1 : 0)) return trim(mantissa) + exponentSuffix(exponent);
  const text = trim(fixed(size, precision - 1 - exponent));
  return untyped && !text.includes('.') ? `${text}.0` : text;
}

function finiteDigits(size: number, type: string, precision: number | undefined, alternate: boolean): string {
  if (type === 'f') return fixed(size, precision ?? 6);
  if (type === '' && precision === undefined) return reprFloat(size);
  if (type !== 'e') return general(size, Math.max(precision ?? 6, 1), alternate, type === '');
  const { mantissa, exponent } = scientific(size, precision ?? 6);
  return mantissa + exponentSuffix(exponent);
}

/** A float's magnitude in one of the formats `e`, `f`, `g` (or their capitals), or with no type letter. */
export function floatDigits(value: number, type: string, precision: number | undefined, alternate: boolean): string {
  const size = Math.abs(value);
  const lower = type.toLowerCase();
  let text = Number.isFinite(size) ? finiteDigits(size, lower, precision, alternate) : reprFloat(size);
  if (alternate && !text.includes('.')) text = text.replace(/^\d+/, '$&.');
  return type === lower ? text : text.toUpperCase();
}

const RADIXES: Readonly<Record<string, number>> = { b: 2, o: 8, x: 16, X: 16 };

/** An integer's magnitude for a type letter, and the prefix that `#` would add. */
export function integerDigits(value: Int, type: string): { digits: string; prefix: string } {
  const radix = RADIXES[type];
  const digits = (value < 0 ? -value : value).toString(radix);
  return { digits: type === 'X' ? digits.toUpperCase() : digits, prefix: radix ? `0${type}` : '' };
}
