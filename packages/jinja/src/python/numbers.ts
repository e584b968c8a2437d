import { Float, type Int, int, PyError, roundFloat, toDouble, type Value } from '@brine/values';
import { LIMITS, limitError } from '../limits.ts';
import { type ArithmeticOperator, valueError } from './object.ts';

function divisionByZero(message: string): never {
  throw new PyError('ZeroDivisionError', message);
}

export function bitLength(value: bigint): number {
  return value === 0n ? 0 : (value < 0n ? -value : value).toString(2).length;
}

function checkBits(bits: number): void {
  if (bits > LIMITS.integerBits) throw limitError('bits in one integer', LIMITS.integerBits);
}

export function integerArithmetic(operator: ArithmeticOperator, a: Int, b: Int): Value {
  if (b === 0 && operator === '/') divisionByZero('division by zero');
  if (b === 0 && operator === '//') divisionByZero('integer division or modulo by zero');
  if (b === 0 && operator === '%') divisionByZero('integer modulo by zero');
  if (operator === '**' && b < 0) return floatArithmetic('**', toDouble(a), toDouble(b));
  if (typeof a === 'number' && typeof b === 'number') {
    if (operator === '/') return new Float(a / b);
    const result = smallArithmetic(operator, a, b);
    // Adding zero turns -0 into 0.
    if (Number.isSafeInteger(result)) return result + 0;
  }
  if (operator === '/')
    return new Float(finite(quotient(BigInt(a), BigInt(b)), 'integer division result too large for a float'));
  return int(bigArithmetic(operator, BigInt(a), BigInt(b)));
}

/** Exact whenever the result is a safe integer. */
function smallArithmetic(operator: ArithmeticOperator, a: number, b: number): number {
  if (operator === '+') return a + b;
  if (operator === '-') return a - b;
  if (operator === '*') return a * b;
  if (operator === '**') return Number.NaN;
  return operator === '%' ? modulo(a, b) : floorDivide(a, b);
}

function bigArithmetic(operator: ArithmeticOperator, a: bigint, b: bigint): bigint {
  if (operator === '+') return a + b;
  if (operator === '-') return a - b;
  if (operator === '*') {
    checkBits(bitLength(a) + bitLength(b));
    return a * b;
  }
  if (operator === '**') {
    if (a >= -1n && a <= 1n) return b === 0n ? 1n : a ** (2n - (b % 2n));
    checkBits((bitLength(a) - 1) * Number(b));
    return a ** b;
  }
  const rest = ((a % b) + b) % b;
  return operator === '%' ? rest : (a - rest) / b;
}

function finite(value: number, message: string): number {
  if (!Number.isFinite(value)) throw new PyError('OverflowError', message);
  return value;
}

/** The double nearest to `a / b`. A last bit marks any remainder, so that rounding sees it. */
function quotient(a: bigint, b: bigint): number {
  const shift = 64 + bitLength(b) - bitLength(a);
  const top = (a < 0n ? -a : a) << BigInt(Math.max(shift, 0));
  const bottom = (b < 0n ? -b : b) << BigInt(Math.max(-shift, 0));
  const half = Math.trunc(shift / 2);
  const size = Number((top / bottom) | (top % bottom === 0n ? 0n : 1n)) * 2 ** -half * 2 ** (half - shift);
  return a < 0n !== b < 0n ? -size : size;
}

function modulo(a: number, b: number): number {
  const rest = a % b;
  if (rest === 0) return b < 0 ? -0 : 0;
  return rest < 0 !== b < 0 ? rest + b : rest;
}

function floorDivide(a: number, b: number): number {
  const rest = a % b;
  const result = Math.round((a - rest) / b) - (rest !== 0 && rest < 0 !== b < 0 ? 1 : 0);
  return result === 0 ? 0 * (a / b) : result;
}

export function floatArithmetic(operator: ArithmeticOperator, a: number, b: number): Float {
  if (operator === '**') return new Float(power(a, b));
  if (b === 0 && operator === '/') divisionByZero('float division by zero');
  if (b === 0 && operator === '//') divisionByZero('float floor division by zero');
  if (b === 0 && operator === '%') divisionByZero('float modulo');
  return new Float(operator === '/' ? a / b : smallArithmetic(operator, a, b));
}

/** The exact fraction that a finite double stands for, in lowest terms. */
export function ratioOf(value: number): [bigint, bigint] {
  let [numerator, denominator] = [value, 1n];
  for (; !Number.isInteger(numerator); denominator *= 2n) numerator *= 2;
  return [BigInt(numerator), denominator];
}

const MAX_EXACT_EXPONENT = 1100;

function power(base: number, exponent: number): number {
  if (base === 1 || (base === -1 && Math.abs(exponent) === Infinity)) return 1;
  if (!Number.isFinite(base) || !Number.isFinite(exponent)) return base ** exponent;
  if (base === 0) return exponent < 0 ? divisionByZero('0.0 cannot be raised to a negative power') : base ** exponent;
  if (base < 0 && !Number.isInteger(exponent)) throw valueError('complex numbers are not supported');
  let result = exponent === 0.5 ? Math.sqrt(base) : base ** exponent;
  // JavaScript's power is often wrong in the last digit, where the C library's is not.
  if (
    Number.isInteger(exponent) &&
    Math.abs(exponent) <= MAX_EXACT_EXPONENT &&
    Number.isFinite(result) &&
    result !== 0
  ) {
    const [top, bottom] = ratioOf(base).map((part) => part ** BigInt(Math.abs(exponent))) as [bigint, bigint];
    result = exponent < 0 ? quotient(bottom, top) : quotient(top, bottom);
  }
  return finite(result, 'Numerical result out of range');
}

/** Python's `round(number, places)`: half to even, and an int stays an int. */
export function round(number: Int | Float, places: number): Value {
  if (number instanceof Float) return new Float(roundFloat(number.value, places));
  if (places >= 0) return number;
  const unit = bigArithmetic('**', 10n, BigInt(-places));
  const floor = bigArithmetic('//', BigInt(number), unit);
  const twiceRest = (BigInt(number) - floor * unit) * 2n;
  return int((twiceRest > unit || (twiceRest === unit && floor % 2n !== 0n) ? floor + 1n : floor) * unit);
}

/** From the system's generator, since templates pick the characters of passwords with `random`. */
export function randomBelow(limit: number): number {
  return Number((crypto.getRandomValues(new BigUint64Array(1))[0] as bigint) % BigInt(limit));
}
