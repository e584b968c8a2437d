import { Float, type Int, int, PyError, Tuple, truncateFloat, truthy, type Value } from '@brine/values';
import { bytesOrByte, toList } from '../python/collections.ts';
import { asIndex, asText } from '../python/convert.ts';
import { bitLength, ratioOf } from '../python/numbers.ts';
import { valueError } from '../python/object.ts';
import { repeat } from '../python/text.ts';
import { bindMethod, methodsOf } from './method.ts';

function inByteOrder(bytes: Buffer, order: Value): Buffer {
  if (!['big', 'little'].includes(asText(order))) throw valueError("byteorder must be either 'little' or 'big'");
  return asText(order) === 'big' ? bytes : bytes.reverse();
}

function toBytes(number: Int, length: Value, order: Value, signed: Value): Value {
  const zeros = repeat('00', asIndex(length));
  const bits = zeros.length * 4;
  const value = BigInt(number);
  if (BigInt[truthy(signed) ? 'asIntN' : 'asUintN'](bits, value) !== value) {
    throw new PyError(
      'OverflowError',
      value < 0n && !truthy(signed) ? "can't convert negative int to unsigned" : 'int too big to convert',
    );
  }
  return inByteOrder(Buffer.from(BigInt.asUintN(bits, value).toString(16).padStart(zeros.length, '0'), 'hex'), order);
}

function fromBytes(_: Int, source: Value, order: Value, signed: Value): Value {
  const bytes = inByteOrder(Buffer.concat(toList(source).map(bytesOrByte)), order);
  const value = BigInt(`0x0${bytes.toString('hex')}`);
  return int(truthy(signed) ? BigInt.asIntN(bytes.length * 8, value) : value);
}

const intMethod = methodsOf<Int>();
const BYTE_LAYOUT = [
  ['byteorder', 'big'],
  ['signed', false],
] as const;

export const INT_METHODS = new Map([
  intMethod('bit_length', [], (number) => bitLength(BigInt(number))),
  intMethod('bit_count', [], (number) => number.toString(2).replace(/[-0]/g, '').length),
  intMethod('conjugate', [], (number) => number),
  intMethod('as_integer_ratio', [], (number) => new Tuple([number, 1])),
  intMethod('to_bytes', [['length', 1], ...BYTE_LAYOUT], toBytes),
  intMethod('from_bytes', ['bytes', ...BYTE_LAYOUT], fromBytes),
]);

function floatHex({ value }: Float): string {
  if (!Number.isFinite(value)) return String(value).replace('Infinity', 'inf').toLowerCase();
  const bytes = Buffer.alloc(8);
  bytes.writeDoubleBE(Math.abs(value));
  const biased = bytes.readUInt16BE() >> 4;
  const exponent = Math.max(biased, 1) - 1023;
  const sign = value < 0 || Object.is(value, -0) ? '-' : '';
  if (value === 0) return `${sign}0x0.0p+0`;
  return `${sign}0x${biased ? 1 : 0}.${bytes.toString('hex').slice(3)}p${exponent < 0 ? '' : '+'}${exponent}`;
}

const floatMethod = methodsOf<Float>();

export const FLOAT_METHODS = new Map([
  floatMethod('is_integer', [], ({ value }) => Number.isInteger(value)),
  floatMethod('conjugate', [], (number) => number),
  floatMethod('hex', [], floatHex),
  floatMethod('as_integer_ratio', [], ({ value }) => {
    // Refuses infinity and NaN.
    truncateFloat(value);
    return new Tuple(ratioOf(value).map(int));
  }),
]);

export function numberAttribute(number: Int | Float, name: string): Value | undefined {
  if (name === 'real') return number;
  if (number instanceof Float) return name === 'imag' ? new Float(0) : bindMethod(FLOAT_METHODS, number, name);
  if (name === 'numerator') return number;
  if (name === 'imag') return 0;
  return name === 'denominator' ? 1 : bindMethod(INT_METHODS, number, name);
}
