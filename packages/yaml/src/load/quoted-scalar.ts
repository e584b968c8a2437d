import { ESCAPES } from '../escapes.ts';
import { type Cursor, isBreak, isGap } from './cursor.ts';
import { foldBreaks, takeBreaks } from './plain-scalar.ts';

const BACKSLASH = 0x5c;
const UNESCAPED = new Map([...ESCAPES, [' ', ' '], ['\t', '\t'], ['/', '/']]);
const NUMERIC_ESCAPE = /\\(?:x[\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8})/y;

/** Reads text in single or double quotes. Its later lines may have any indentation. */
export function scanQuoted(cursor: Cursor): string {
  const { offset: start, code: quote } = cursor;
  const double = cursor.char === '"';
  let value = '';
  let copiedTo = ++cursor.offset;
  for (;;) {
    const { code, offset } = cursor;
    if (code !== quote && !isGap(code) && !(double && code === BACKSLASH)) {
      cursor.offset++;
      continue;
    }
    value += cursor.text.slice(copiedTo, offset);
    if (code === quote) {
      cursor.offset++;
      if (double || cursor.code !== quote) break;
      cursor.offset++;
      value += "'";
    } else {
      value += code === BACKSLASH ? takeEscape(cursor) : takeWhiteSpace(cursor);
      if (cursor.atDocumentEnd()) cursor.fail('this quote is never closed', start);
    }
    copiedTo = cursor.offset;
  }
  cursor.atBlockStart = false;
  return value;
}

function takeWhiteSpace(cursor: Cursor): string {
  const start = cursor.offset;
  const breaks = takeBreaks(cursor, -1);
  return breaks === '' ? cursor.text.slice(start, cursor.offset) : foldBreaks(breaks);
}

function takeEscape(cursor: Cursor): string {
  const start = cursor.offset;
  const numeric = cursor.take(NUMERIC_ESCAPE);
  if (numeric) {
    const code = Number.parseInt(numeric[0].slice(2), 16);
    if (code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff)) {
      cursor.fail('this escape is not a Unicode character; write a surrogate pair as one \\U escape', start);
    }
    return String.fromCodePoint(code);
  }
  cursor.offset++;
  if (isBreak(cursor.code)) return takeBreaks(cursor, -1).slice(1);
  const char = UNESCAPED.get(cursor.char);
  if (char === undefined)
    cursor.fail('unknown escape in double quotes; double the backslash or use single quotes', start);
  cursor.offset++;
  return char;
}
