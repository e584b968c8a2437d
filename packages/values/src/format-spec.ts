import { floatDigits, integerDigits, isNegative, toDouble } from './format-number.ts';
import { align, characterOf, checkedWidth, codePointLength, sliceCodePoints } from './format-text.ts';
import { Float, type Int, numeric, PyError, PyObject, typeName, type Value } from './model.ts';
import { str } from './repr.ts';

interface Spec {
  readonly fill: string;
  readonly alignment: string | undefined;
  readonly sign: string | undefined;
  readonly dropNegativeZero: boolean;
  readonly alternate: boolean;
  readonly zero: boolean;
  readonly width: number;
  readonly grouping: string | undefined;
  readonly precision: number | undefined;
  readonly type: string;
}

const SPEC = /^(?:(.)?([<>=^]))?([-+ ])?(z)?(#)?(0)?(\d*)([,_])?(?:\.(\d*))?(.)?$/su;

/** Python's `format(value, spec)`. An object takes part by having a `format(spec)` method. */
export function formatValue(value: Value, spec: string): string {
  if (spec === '') return str(value);
  if (typeof value === 'string') return formatText(value, parseSpec(spec, value));
  if (value instanceof Float) return formatFloat(value.value, parseSpec(spec, value));
  const number = numeric(value);
  if (number !== undefined) return formatInteger(number, parseSpec(spec, value), typeName(value));
  if (value instanceof PyObject) {
    if ('format' in value && typeof value.format === 'function') return value.format(spec);
    const plain = value.plain();
    if (typeof plain === 'string') return formatValue(plain, spec);
  }
  throw new PyError('TypeError', `unsupported format string passed to ${typeName(value)}.__format__`);
}

function refuse(message: string): never {
  throw new PyError('ValueError', message);
}

function parseSpec(text: string, value: Value): Spec {
  const match = SPEC.exec(text) ?? refuse(`Invalid format specifier '${text}' for object of type '${typeName(value)}'`);
  const [, fill, alignment, sign, z, hash, zero, width, grouping, precision, letter] = match;
  const type = letter ?? (typeof value === 'string' ? 's' : '');
  if (precision === '') refuse('Format specifier missing precision');
  if (grouping && !(grouping === '_' ? 'deEfFgG%boxX' : 'deEfFgG%').includes(type)) {
    refuse(`Cannot specify '${grouping}' with '${type}'.`);
  }
  return {
    fill: fill ?? (zero ? '0' : ' '),
    alignment,
    sign,
    dropNegativeZero: z !== undefined,
    alternate: hash !== undefined,
    zero: zero !== undefined,
    width: checkedWidth(Number(width)),
    grouping,
    precision: precision === undefined ? undefined : checkedWidth(Number(precision)),
    type,
  };
}

function unknownCode(spec: Spec, kind: string): never {
  refuse(`Unknown format code '${spec.type}' for object of type '${kind}'`);
}

function formatText(text: string, spec: Spec): string {
  if (spec.type !== 's') unknownCode(spec, 'str');
  if (spec.sign) refuse(`${spec.sign === ' ' ? 'Space' : 'Sign'} not allowed in string format specifier`);
  if (spec.dropNegativeZero) refuse('Negative zero coercion (z) not allowed in string format specifier');
  if (spec.alternate) refuse('Alternate form (#) not allowed in string format specifier');
  if (spec.alignment === '=') refuse("'=' alignment not allowed in string format specifier");
  return align(sliceCodePoints(text, 0, spec.precision), spec.width, spec.alignment ?? '<', spec.fill);
}

function formatInteger(value: Int, spec: Spec, kind: string): string {
  if (/[eEfFgG%]/.test(spec.type)) return formatFloat(toDouble(value), spec);
  if (!'bcdoxXn'.includes(spec.type)) unknownCode(spec, kind);
  if (spec.precision !== undefined) refuse('Precision not allowed in integer format specifier');
  if (spec.dropNegativeZero) refuse('Negative zero coercion (z) not allowed in integer format specifier');
  if (spec.type === 'c') {
    if (spec.sign) refuse("Sign not allowed with integer format specifier 'c'");
    if (spec.alternate) refuse("Alternate form (#) not allowed with integer format specifier 'c'");
    return layOut(spec, false, '', '', characterOf(value));
  }
  const { digits, prefix } = integerDigits(value, spec.type);
  return layOut(spec, value < 0, spec.alternate ? prefix : '', digits, '');
}

function formatFloat(value: number, spec: Spec): string {
  if (!'eEfFgGn%'.includes(spec.type)) unknownCode(spec, 'float');
  const text =
    spec.type === '%'
      ? `${floatDigits(value * 100, 'f', spec.precision, spec.alternate)}%`
      : floatDigits(value, spec.type === 'n' ? 'g' : spec.type, spec.precision, spec.alternate);
  const negative = isNegative(value) && !(spec.dropNegativeZero && Number.parseFloat(text) === 0);
  const rest = text.replace(/^\d+/, '');
  return layOut(spec, negative, '', text.slice(0, text.length - rest.length), rest);
}

/** Puts the sign, the prefix, the grouped whole digits and what follows them into the field. */
function layOut(spec: Spec, negative: boolean, prefix: string, whole: string, rest: string): string {
  const lead = (negative ? '-' : (spec.sign?.replace('-', '') ?? '')) + prefix;
  const alignment = spec.alignment ?? (spec.zero ? '=' : '>');
  const zeroFilled = alignment === '=' && spec.fill === '0' ? spec.width - lead.length - codePointLength(rest) : 0;
  const body = group(whole, spec, zeroFilled) + rest;
  if (alignment === '=') return lead + align(body, spec.width - lead.length, '>', spec.fill);
  return align(lead + body, spec.width, alignment, spec.fill);
}

/** Leading zeros that fill a field are grouped too. */
function group(whole: string, { grouping, type }: Spec, width: number): string {
  if (!grouping || whole === '') return whole;
  const size = /[boxX]/.test(type) ? 4 : 3;
  const digits = whole.padStart(width - Math.floor((width - 1) / (size + 1)), '0');
  const groups: string[] = [];
  for (let end = digits.length; end > 0; end -= size) groups.push(digits.slice(Math.max(0, end - size), end));
  return groups.reverse().join(grouping);
}
