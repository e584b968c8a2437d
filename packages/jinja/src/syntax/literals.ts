import { escapeCodePoint, Float, int, repr } from '@brine/values';
import { SyntaxFault, type Token } from './tokens.ts';

const DIGITS = String.raw`\d+(?:_\d+)*`;
const FLOAT = new RegExp(String.raw`(?<!\.)${DIGITS}(?:(?:\.${DIGITS})?e[-+]?${DIGITS}|\.${DIGITS})`, 'iy');
const INTEGER = /0b(?:_?[01])+|0o(?:_?[0-7])+|0x(?:_?[\da-f])+|[1-9](?:_?\d)*|0(?:_?0)*/iy;
const NAME = /[\p{XID_Start}_]\p{XID_Continue}*/uy;
const OPERATOR = /\/\/|\*\*|[=!<>]=|[-+/*%~[\](){}<>=.:|,;]/y;

export function matchAt(pattern: RegExp, source: string, at: number): string | undefined {
  pattern.lastIndex = at;
  return pattern.test(source) ? source.slice(at, pattern.lastIndex) : undefined;
}

/** Reads one token inside a tag, and gives the offset after it. */
export function readToken(source: string, at: number, newline: string): [Token, number] {
  const char = source[at] as string;
  if (char >= '0' && char <= '9') return readNumber(source, at);
  const end = char === '"' || char === "'" ? closingQuote(source, at) : undefined;
  if (end !== undefined) {
    return [
      { type: 'string', text: unescapeText(source.slice(at + 1, end).replaceAll('\n', newline), at), at },
      end + 1,
    ];
  }
  const operator = matchAt(OPERATOR, source, at);
  const text = operator ?? matchAt(NAME, source, at);
  if (text !== undefined) return [{ type: operator ? 'operator' : 'name', text, at }, at + text.length];
  throw new SyntaxFault(`unexpected char ${repr(String.fromCodePoint(source.codePointAt(at) as number))} at ${at}`, at);
}

function readNumber(source: string, at: number): [Token, number] {
  const float = matchAt(FLOAT, source, at);
  const text = float ?? (matchAt(INTEGER, source, at) as string);
  const digits = text.replaceAll('_', '');
  const number = float ? new Float(Number(digits)) : int(BigInt(digits));
  return [{ type: float ? 'float' : 'integer', text, number, at }, at + text.length];
}

function closingQuote(source: string, start: number): number | undefined {
  for (let index = start + 1; index < source.length; index++) {
    if (source[index] === source[start]) return index;
    if (source[index] === '\\') index++;
  }
  return undefined;
}

const ESCAPE = /\\(?:([0-7]{1,3})|(x[\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8})|(.))/gsu;
const SIMPLE_ESCAPES = new Map(
  Object.entries({
    '\n': '',
    '\\': '\\',
    "'": "'",
    '"': '"',
    a: '\x07',
    b: '\b',
    f: '\f',
    n: '\n',
    r: '\r',
    t: '\t',
    v: '\v',
  }),
);
const BAD_ESCAPES = new Map([
  ['x', 'truncated \\xXX escape'],
  ['u', 'truncated \\uXXXX escape'],
  ['U', 'truncated \\UXXXXXXXX escape'],
  ['N', 'the \\N{name} escape is not supported: write the character itself or use \\uXXXX'],
]);

/** Python's escapes. An unknown one keeps its backslash, which regular expressions rely on. */
export function unescapeText(text: string, at: number): string {
  if (!text.includes('\\')) return text;
  return text.replace(ESCAPE, (whole, octal?: string, hex?: string, char = '') => {
    if (octal) return String.fromCharCode(Number.parseInt(octal, 8));
    const code = hex ? Number.parseInt(hex.slice(1), 16) : (char.codePointAt(0) as number);
    const fault = code > 0x10ffff ? 'illegal Unicode character' : BAD_ESCAPES.get(char);
    if (fault) throw new SyntaxFault(fault, at);
    if (hex) return String.fromCodePoint(code);
    // Jinja spells out non-ASCII characters before it reads escapes, so a backslash before one exposes the spelling.
    return SIMPLE_ESCAPES.get(char) ?? (code > 0x7f ? escapeCodePoint(code) : whole);
  });
}
