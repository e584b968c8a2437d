import { compare, compareText, type Dict, PyError, str, type Value } from '@brine/values';

// biome-ignore lint/suspicious/noControlCharactersInRegex: these are Python's line boundaries
const LINE_BREAK = /\r\n|[\n\v\f\r\x1c-\x1e\x85\u2028\u2029]/;
// biome-ignore lint/suspicious/noControlCharactersInRegex: Python counts these as white space
const SPACE = /[\p{White_Space}\x1c-\x1f]/u;

/** Python's `str.splitlines()`. */
export function splitLines(text: string): string[] {
  const lines = text.split(LINE_BREAK);
  if (lines.at(-1) === '') lines.pop();
  return lines;
}

/** Python's `str.rstrip()`. */
export function stripEnd(text: string): string {
  let end = text.length;
  while (end > 0 && SPACE.test(text.charAt(end - 1))) end--;
  return text.slice(0, end);
}

export function spaces(count: number): string {
  return ' '.repeat(Math.max(0, count));
}

/** Length in code points, as Python counts. */
export function width(text: string): number {
  return [...text].length;
}

/** A dict's entries by key. Keys that have no common order are sorted as text. */
export function sortedEntries(mapping: Dict): [Value, Value][] {
  try {
    return [...mapping].sort(([a], [b]) => compare(a, b));
  } catch (error) {
    if (!(error instanceof PyError)) throw error;
    return [...mapping].sort(([a], [b]) => compareText(str(a), str(b)));
  }
}
