import { floatDigits, integerDigits, isNegative, toDouble, truncateFloat } from './format-number.ts';
import { align, characterOf, checkedWidth, codePointLength, convertToText, sliceCodePoints } from './format-text.ts';
import { Dict, Float, numeric, PyError, PyObject, Tuple, typeName, type Value } from './model.ts';
import { repr } from './repr.ts';

interface Directive {
  readonly flags: string;
  readonly width: number;
  readonly precision: number | undefined;
  readonly type: string;
}

type Quote = (text: string, value: Value) => string;

const DIRECTIVE = /([-+ #0]*)(\*|\d*)(?:\.(\*|\d*))?[hlL]?(.?)/suy;

/** Python's `template % args`. `quote` sees the text of each `%s`, `%r` and `%a`. */
export function percentFormat(template: string, args: Value, quote?: Quote): string {
  const supply = new Supply(args);
  let result = '';
  let position = 0;
  for (let mark = template.indexOf('%'); mark >= 0; mark = template.indexOf('%', position)) {
    result += template.slice(position, mark);
    if (template[mark + 1] === '%') {
      result += '%';
      position = mark + 2;
      continue;
    }
    DIRECTIVE.lastIndex = template[mark + 1] === '(' ? selectKey(template, mark + 2, supply) : mark + 1;
    const match = DIRECTIVE.exec(template) as RegExpExecArray;
    position = DIRECTIVE.lastIndex;
    const directive = readDirective(match, supply);
    result += convert(supply.next(), directive, quote) ?? unsupported(directive.type, template.slice(0, position));
  }
  supply.finish();
  return result + template.slice(position);
}

/** Hands out the arguments in turn. */
class Supply {
  private readonly args: Value;
  private pending: readonly Value[];
  private used = 0;

  constructor(args: Value) {
    this.args = args;
    this.pending = args instanceof Tuple ? args.items : [args];
  }

  next(): Value {
    const value = this.pending[this.used++];
    if (value === undefined) throw new PyError('TypeError', 'not enough arguments for format string');
    return value;
  }

  select(key: string): void {
    if (!(this.args instanceof Dict)) throw new PyError('TypeError', 'format requires a mapping');
    const value = this.args.get(key);
    if (value === undefined) throw new PyError('KeyError', repr(key));
    [this.pending, this.used] = [[value], 0];
  }

  /** Python lets anything that can be subscripted go unused, except strings and tuples. */
  finish(): void {
    const { args } = this;
    if (this.used >= this.pending.length || args instanceof Dict || Array.isArray(args)) return;
    if (args instanceof Uint8Array || (args instanceof PyObject && 'item' in args)) return;
    throw new PyError('TypeError', 'not all arguments converted during string formatting');
  }
}

function selectKey(template: string, start: number, supply: Supply): number {
  let end = start;
  for (let depth = 1; depth > 0; end++) {
    if (end >= template.length) throw new PyError('ValueError', 'incomplete format key');
    if (template[end] === '(') depth++;
    if (template[end] === ')') depth--;
  }
  supply.select(template.slice(start, end - 1));
  return end;
}

function readDirective([, flags = '', widthText = '', precisionText, type]: string[], supply: Supply): Directive {
  const amount = (text: string): number => {
    const value = text === '*' ? supply.next() : Number(text);
    if (typeof value !== 'number' && typeof value !== 'boolean') throw new PyError('TypeError', '* wants int');
    return Number(value);
  };
  const width = amount(widthText);
  const precision = precisionText === undefined ? undefined : checkedWidth(Math.max(0, amount(precisionText)));
  if (!type) throw new PyError('ValueError', 'incomplete format');
  return { flags: width < 0 ? `${flags}-` : flags, width: checkedWidth(Math.abs(width)), precision, type };
}

function unsupported(type: string, textSoFar: string): never {
  const code = (type.codePointAt(0) as number).toString(16);
  const where = `'${/[ -~]/.test(type) ? type : '?'}' (0x${code}) at index ${codePointLength(textSoFar) - 1}`;
  throw new PyError('ValueError', `unsupported format character ${where}`);
}

function convert(value: Value, directive: Directive, quote: Quote | undefined): string | undefined {
  const { type, flags, width, precision } = directive;
  const side = flags.includes('-') ? '<' : '>';
  if ('sra'.includes(type)) {
    const plain = convertToText(value, type);
    const text = quote ? quote(plain, type === 's' ? value : plain) : plain;
    return align(precision === undefined ? text : sliceCodePoints(text, 0, precision), width, side);
  }
  if (type === 'c') return align(character(value), width, side);
  if ('diuoxX'.includes(type)) return convertInteger(value, directive);
  if (!'eEfFgG'.includes(type)) return undefined;
  const number = toDouble(numeric(value) ?? wrongType(value, 'must be real number'));
  return signed(directive, isNegative(number), '', floatDigits(number, type, precision, flags.includes('#')));
}

function wrongType(value: Value, requirement: string): never {
  // A template's undefined value explains itself better when it is asked for its text.
  if (value instanceof PyObject) value.str();
  throw new PyError('TypeError', `${requirement}, not ${typeName(value)}`);
}

function character(value: Value): string {
  if (typeof value === 'string' && codePointLength(value) === 1) return value;
  const code = value instanceof Float ? undefined : numeric(value);
  if (code === undefined) throw new PyError('TypeError', '%c requires int or char');
  return characterOf(code);
}

function convertInteger(value: Value, directive: Directive): string {
  const { type, flags, precision = 0 } = directive;
  const decimal = 'diu'.includes(type);
  const truncated = value instanceof Float && decimal ? truncateFloat(value.value) : undefined;
  const number = value instanceof Float ? truncated : numeric(value);
  if (number === undefined)
    wrongType(value, `%${type} format: ${decimal ? 'a real number' : 'an integer'} is required`);
  const { digits, prefix } = integerDigits(number, type);
  return signed(directive, number < 0, flags.includes('#') ? prefix : '', digits.padStart(precision, '0'));
}

function signed({ flags, width }: Directive, negative: boolean, prefix: string, digits: string): string {
  const positive = ['+', ' '].find((flag) => flags.includes(flag)) ?? '';
  const lead = (negative ? '-' : positive) + prefix;
  if (flags.includes('-')) return (lead + digits).padEnd(width);
  return flags.includes('0') ? lead + digits.padStart(width - lead.length, '0') : (lead + digits).padStart(width);
}
