import { codePointLength, codePoints } from '@brine/values';
import { checkTextLength } from '../limits.ts';
import { valueError } from './object.ts';

const SPACES = '\\t-\\r\\x1c-\\x20\\x85\\xa0\\u1680\\u2000-\\u200a\\u2028\\u2029\\u202f\\u205f\\u3000';
/** Python's `\s`, for use in patterns. JavaScript's differs at both ends of the range. */
export const SPACE = `[${SPACES}]`;
/** Python's `\w`, for use in patterns with the `u` flag. */
export const WORD = '[\\p{L}\\p{N}_]';
const ONE_SPACE = new RegExp(SPACE);
const NON_SPACE_RUN = new RegExp(`[^${SPACES}]+`, 'g');

export function isSpace(code: number): boolean {
  return code === 32 || ((code < 32 || code > 127) && ONE_SPACE.test(String.fromCharCode(code)));
}

export function strip(text: string, chars: string | null = null, side: 'start' | 'end' | 'both' = 'both'): string {
  const points = chars === null ? text : codePoints(text);
  const strips = (index: number): boolean =>
    chars === null ? isSpace(text.charCodeAt(index)) : chars.includes(points[index] as string);
  let start = 0;
  let end = points.length;
  if (side !== 'end') while (start < end && strips(start)) start++;
  if (side !== 'start') while (end > start && strips(end - 1)) end--;
  return typeof points === 'string' ? points.slice(start, end) : points.slice(start, end).join('');
}

/** A negative `limit` means none. */
export function split(text: string, separator: string | null, limit = -1): string[] {
  if (separator === '') throw valueError('empty separator');
  if (separator === null) {
    const words = [...text.matchAll(NON_SPACE_RUN)];
    return words
      .slice(0, limit < 0 ? undefined : limit + 1)
      .map((word, index) => (index === limit ? text.slice(word.index) : word[0]));
  }
  const parts = text.split(separator);
  return limit < 0 || parts.length <= limit ? parts : [...parts.slice(0, limit), parts.slice(limit).join(separator)];
}

export function splitFromEnd(text: string, separator: string | null, limit: number): string[] {
  return split(reverseText(text), separator && reverseText(separator), limit)
    .map(reverseText)
    .reverse();
}

export function reverseText(text: string): string {
  return [...text].reverse().join('');
}

export function replace(text: string, old: string, replacement: string, limit: number): string {
  const parts = old === '' ? ['', ...text, ''] : text.split(old);
  const count = limit < 0 ? parts.length - 1 : Math.min(limit, parts.length - 1);
  checkTextLength(text.length + count * (replacement.length - old.length));
  if (count === parts.length - 1) return parts.join(replacement);
  return parts.slice(0, count + 1).join(replacement) + old + parts.slice(count + 1).join(old);
}

export function repeat(text: string, count: number): string {
  if (count <= 0 || text === '') return '';
  checkTextLength(text.length * count);
  return text.repeat(count);
}

export function center(text: string, width: number, fill = ' '): string {
  const missing = width - codePointLength(text);
  const left = Math.floor(missing / 2) + (missing & width & 1);
  return repeat(fill, left) + text + repeat(fill, missing - left);
}

export function expandTabs(text: string, size: number): string {
  let column = 0;
  return text.replace(/[^\t\r\n]+|[\t\r\n]/g, (piece) => {
    const expanded = piece === '\t' ? repeat(' ', size > 0 ? size - (column % size) : 0) : piece;
    column = piece === '\r' || piece === '\n' ? 0 : column + codePointLength(expanded);
    return expanded;
  });
}

/** These letters have a title case that is neither their upper nor their lower case. */
const DIGRAPHS = ['ǅ', 'ǈ', 'ǋ', 'ǲ'];

export function capitalize(text: string): string {
  const [first = ''] = text;
  const lower = first.toLowerCase();
  const [head = '', ...tail] = DIGRAPHS.find((digraph) => digraph.toLowerCase() === lower) ?? first.toUpperCase();
  return head + tail.join('').toLowerCase() + text.toLowerCase().slice(lower.length);
}

export function title(text: string): string {
  return text.replace(/\p{Cased}+/gu, capitalize);
}

export function swapCase(text: string): string {
  return text.replace(/(\p{Uppercase}+)|\p{Lowercase}+/gu, (run, upper) =>
    upper ? run.toLowerCase() : run.toUpperCase(),
  );
}

export function isLower(text: string): boolean {
  return /\p{Lowercase}/u.test(text) && !/[\p{Uppercase}\p{Lt}]/u.test(text);
}

export function isUpper(text: string): boolean {
  return /\p{Uppercase}/u.test(text) && !/[\p{Lowercase}\p{Lt}]/u.test(text);
}

export function isTitle(text: string): boolean {
  return text.match(/\p{Cased}+/gu)?.every((word) => /^[\p{Uppercase}\p{Lt}]\p{Lowercase}*$/u.test(word)) ?? false;
}
