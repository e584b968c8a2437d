import { escapeCodePoint } from '@brine/values';
import { ESCAPES } from '../escapes.ts';
import type { Page } from './page.ts';

const LETTERS = new Map(ESCAPES.map(([letter, char]) => [char, letter]));
const ESCAPED = /["\\\u2028\u2029]|[^ -~\xa0-\ud7ff\ue000-\ufefe\uff00-\ufffd]/gu;
const ESCAPED_FOR_ASCII = /["\\]|[^ -~]/gu;
const BREAK_RUNS = /([\n\u2028\u2029]+)/;
/** The spaces at which a line may wrap: reading folds the break back into one space. */
const LONE_SPACE = /(?<=[^ ]) (?=[^ ])/;
const FIRST_INNER_SPACE = /(?<=[^ ]) (?!$)/;
const SPACE_BEFORE_WORD = / (?! )/;

/** The inside of a double-quoted scalar. */
export function escapeText(text: string, allowUnicode: boolean): string {
  return text.replace(allowUnicode ? ESCAPED : ESCAPED_FOR_ASCII, (char) => {
    const letter = LETTERS.get(char);
    if (letter !== undefined) return `\\${letter}`;
    const numeric = escapeCodePoint(char.codePointAt(0) as number);
    return numeric.slice(0, 2) + numeric.slice(2).toUpperCase();
  });
}

/** Writes words with a space between them, or a line break once the line is full. */
function writeWords(page: Page, words: string[], indent: number, beforeSpace = ''): void {
  words.forEach((word, index) => {
    if (index === 0) page.append(word);
    else if (!page.overflows) page.append(` ${word}`);
    else {
      page.indentTo(indent);
      page.append(word.startsWith(' ') ? beforeSpace + word : word);
    }
  });
}

function writeBreaks(page: Page, breaks: string, folded: boolean): void {
  // Reading folds a single line break into a space, so a real one takes two.
  if (folded && breaks.startsWith('\n')) page.endLine();
  for (const char of breaks) page.endLine(char);
}

export function writePlain(page: Page, text: string, indent: number, wrap: boolean): void {
  page.word('');
  writeWords(page, wrap ? text.split(LONE_SPACE) : [text], indent);
}

export function writeSingleQuoted(page: Page, text: string, indent: number, wrap: boolean): void {
  page.word("'");
  for (const [index, part] of text.replaceAll("'", "''").split(BREAK_RUNS).entries()) {
    if (index % 2 === 0) writeWords(page, wrap ? part.split(LONE_SPACE) : [part], indent);
    else {
      writeBreaks(page, part, true);
      page.indentTo(indent);
    }
  }
  page.append("'");
}

export function writeDoubleQuoted(page: Page, escaped: string, indent: number, wrap: boolean): void {
  page.word('"');
  writeWords(page, wrap ? escaped.split(FIRST_INNER_SPACE) : [escaped], indent, '\\');
  page.append('"');
}

/** Whether a block scalar needs `+` to keep the empty lines at its end. */
export function keepsEmptyLines(text: string): boolean {
  return /^[\n\u2028\u2029]+$/.test(text.slice(-2));
}

export function writeBlock(page: Page, text: string, indent: number, style: '|' | '>'): void {
  const statedIndent = /^[ \n\u2028\u2029]/.test(text) ? page.step : '';
  const chomping = keepsEmptyLines(text) ? '+' : BREAK_RUNS.test(text.slice(-1)) ? '' : '-';
  page.word(style + statedIndent + chomping);
  page.endLine();
  const parts = text.split(BREAK_RUNS);
  const folds = (line = ''): boolean => style === '>' && /^[^ ]/.test(line);
  parts.forEach((part, index) => {
    if (index % 2 === 1) writeBreaks(page, part, folds(parts[index - 1]) && folds(parts[index + 1]));
    else if (part !== '') {
      page.indentTo(indent);
      writeWords(page, style === '>' ? part.split(SPACE_BEFORE_WORD) : [part], indent);
    }
  });
}
