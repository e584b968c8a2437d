import { COLON, type Cursor, HASH, isBreak, isGap, SPACE, TAB, TAB_INDENT } from './cursor.ts';

/** What a run of line breaks within a scalar stands for: one is a space, and each further one a line break. */
export function foldBreaks(breaks: string): string {
  return breaks.startsWith('\n') ? breaks.slice(1) || ' ' : breaks;
}

/** Moves past white space and gives the line breaks in it. No tab may be at or left of column `indent`. */
export function takeBreaks(cursor: Cursor, indent: number): string {
  let breaks = '';
  for (;;) {
    const code = cursor.code;
    if (code === TAB && breaks !== '' && cursor.column <= indent) cursor.fail(TAB_INDENT);
    if (code === SPACE || code === TAB) cursor.offset++;
    else if (isBreak(code)) breaks += cursor.takeBreak();
    else return breaks;
  }
}

/** Reads unquoted text, which runs on over lines that are indented further than `indent`. */
export function scanPlain(cursor: Cursor, indent: number): string {
  let value = takeLine(cursor);
  for (;;) {
    const breaks = takeBreaks(cursor, indent);
    cursor.atBlockStart = breaks !== '';
    if (breaks === '' || (cursor.flowDepth === 0 && cursor.column <= indent)) return value;
    if (cursor.code === HASH || cursor.atDocumentEnd()) return value;
    const line = takeLine(cursor);
    if (line === '') return value;
    value += foldBreaks(breaks) + line;
  }
}

function isFlowIndicator(code: number): boolean {
  return code === 0x2c || code === 0x5b || code === 0x5d || code === 0x7b || code === 0x7d;
}

/** Consumes the part of a plain scalar that is on this line, without the blanks after it. */
function takeLine(cursor: Cursor): string {
  const { text, offset: start } = cursor;
  const inFlow = cursor.flowDepth > 0;
  let end = start;
  for (let offset = start; ; offset++) {
    const code = text.charCodeAt(offset);
    if (code === SPACE || code === TAB) continue;
    if (isGap(code) || (code === HASH && offset > end) || (inFlow && isFlowIndicator(code))) break;
    if (code === COLON) {
      const next = text.charCodeAt(offset + 1);
      if (isGap(next)) break;
      if (inFlow && (isFlowIndicator(next) || next === 0x3f)) {
        cursor.fail("unexpected ':' within brackets; put a space after it or quote the text", offset);
      }
    }
    end = offset + 1;
  }
  cursor.offset = end;
  return text.slice(start, end);
}
