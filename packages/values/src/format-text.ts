import { PyError, type Value } from './model.ts';
import { escapeCodePoint, repr, str } from './repr.ts';

const SURROGATE = /[\ud800-\udfff]/;
const MAX_WIDTH = 1_000_000;

/** Something to index by code point, as Python does: the text itself unless it has astral characters. */
export function codePoints(text: string): string | string[] {
  return SURROGATE.test(text) ? [...text] : text;
}

export function codePointLength(text: string): number {
  return codePoints(text).length;
}

export function sliceCodePoints(text: string, start: number, end?: number): string {
  const part = codePoints(text).slice(start, end);
  return typeof part === 'string' ? part : part.join('');
}

/** Python's `!s`, `!r` and `!a`. */
export function convertToText(value: Value, conversion: string): string {
  if (conversion === 's') return str(value);
  if (conversion === 'r') return repr(value);
  if (conversion !== 'a') throw new PyError('ValueError', `Unknown conversion specifier ${conversion}`);
  return repr(value).replace(/\P{ASCII}/gu, (char) => escapeCodePoint(char.codePointAt(0) as number));
}

export function characterOf(code: number | bigint): string {
  if (code < 0 || code > 0x10ffff) throw new PyError('OverflowError', '%c arg not in range(0x110000)');
  return String.fromCodePoint(Number(code));
}

export function checkedWidth(width: number): number {
  if (width > MAX_WIDTH) throw new PyError('ValueError', `a width or precision may be at most ${MAX_WIDTH}`);
  return width;
}

export function align(text: string, width: number, alignment: string, fill = ' '): string {
  const missing = width > 0 ? width - codePointLength(text) : 0;
  if (missing <= 0) return text;
  if (alignment === '<') return text + fill.repeat(missing);
  const left = alignment === '^' ? Math.floor(missing / 2) : missing;
  return fill.repeat(left) + text + fill.repeat(missing - left);
}
