import { codePointLength } from './format-text.ts';

// biome-ignore lint/suspicious/noControlCharactersInRegex: these are Python's line boundaries
const LINE_BREAK = /(\r\n|[\n\v\f\r\x1c-\x1e\x85\u2028\u2029])/;
// biome-ignore lint/suspicious/noControlCharactersInRegex: Python counts these as white space
const SPACE = /[\p{White_Space}\x1c-\x1f]/u;

/** Python's `str.splitlines`. */
export function splitLines(text: string, keepEnds = false): string[] {
  const parts = text.split(LINE_BREAK);
  if (parts.at(-1) === '') parts.pop();
  const lines: string[] = [];
  for (let index = 0; index < parts.length; index += 2) {
    lines.push(keepEnds ? `${parts[index]}${parts[index + 1] ?? ''}` : (parts[index] as string));
  }
  return lines;
}

/** Python's `str.rstrip()`. */
export function stripEnd(text: string): string {
  let end = text.length;
  while (end > 0 && SPACE.test(text.charAt(end - 1))) end--;
  return text.slice(0, end);
}

export interface WrapOptions {
  readonly width: number;
  /** Each of these defaults to true. `replaceWhitespace` also expands tabs. */
  readonly breakLongWords?: boolean;
  readonly breakOnHyphens?: boolean;
  readonly replaceWhitespace?: boolean;
}

/** Python's `textwrap.wrap`. */
export function wrapText(text: string, options: WrapOptions): string[] {
  const flat = options.replaceWhitespace === false ? text : expandTabs(text).replace(/[\n\v\f\r]/g, ' ');
  // The next piece is the last one.
  const pieces = splitPieces(flat, options.breakOnHyphens ?? true).reverse();
  const lines: string[] = [];
  while (pieces.length > 0) {
    if (lines.length > 0 && pieces.at(-1)?.trim() === '') pieces.pop();
    const line = takeLine(pieces, options);
    if (line.at(-1)?.trim() === '') line.pop();
    if (line.length > 0) lines.push(line.join(''));
  }
  return lines;
}

function expandTabs(text: string): string {
  return text.replace(/[^\n\r]+/g, (line) =>
    line
      .split('\t')
      .map((cell, index, cells) =>
        index < cells.length - 1 ? cell + ' '.repeat(8 - (codePointLength(cell) % 8)) : cell,
      )
      .join(''),
  );
}

/** Runs of white space, and words. A word may also end after a hyphen between letters, or around a `--` dash. */
function splitPieces(text: string, atHyphens: boolean): string[] {
  const words = text.split(/([\t-\r ]+)/).filter((piece) => piece !== '');
  if (!atHyphens) return words;
  const [letter, word, beforeDash] = ['[\\p{L}_]', '[\\p{L}\\p{N}_]', `[\\p{L}\\p{N}_!"'&.,?]`];
  const afterHyphen = `(?<=${letter}-?${letter}-)(?=${letter}-?${letter})`;
  const aroundDash = `(?<=${beforeDash})(?=-{2,}${word})|(?=${word})(?<=${beforeDash}-{2,})`;
  const boundary = new RegExp(`${afterHyphen}|${aroundDash}`, 'u');
  return words.flatMap((piece) => piece.split(boundary));
}

function takeLine(pieces: string[], { width, breakLongWords = true, breakOnHyphens = true }: WrapOptions): string[] {
  const line: string[] = [];
  let room = width;
  // A very long word is met again for each line, so only as much of it is read as could fit.
  const startOf = (piece: string): string => piece.slice(0, 2 * Math.max(1, width) + 2);
  while (pieces.length > 0 && codePointLength(startOf(pieces.at(-1) as string)) <= room) {
    room -= codePointLength(pieces.at(-1) as string);
    line.push(pieces.pop() as string);
  }
  const next = pieces.at(-1);
  if (next === undefined || codePointLength(startOf(next)) <= width) return line;
  if (!breakLongWords) return line.length > 0 ? line : [pieces.pop() as string];
  const fitting = [...startOf(next)].slice(0, width < 1 ? 1 : room).join('');
  const toHyphen = breakOnHyphens ? fitting.slice(0, fitting.lastIndexOf('-') + 1) : '';
  const head = /[^-]/.test(toHyphen) ? toHyphen : fitting;
  pieces[pieces.length - 1] = next.slice(head.length);
  return [...line, head];
}
