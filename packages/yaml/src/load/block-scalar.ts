import { type Cursor, END, HASH, isBreak, SPACE, TAB, TAB_INDENT } from './cursor.ts';

const HEADER = /[|>](?:[-+][1-9]?|[1-9][-+]?)?/y;

/** Reads a `|` or `>` scalar that belongs to a collection indented by `parentIndent`. */
export function scanBlockScalar(cursor: Cursor, parentIndent: number): string {
  const header = takeHeader(cursor);
  const stated = Number(header.replace(/\D/g, ''));
  let indent = stated > 0 ? Math.max(parentIndent, 0) + stated : Number.POSITIVE_INFINITY;
  const leading = takeEmptyLines(cursor, indent);
  if (stated === 0) indent = Math.max(leading.widest, parentIndent + 1, 1);

  let value = '';
  let lineEnd = '';
  let emptyLines = leading.breaks;
  let previousFolds = false;
  while (cursor.column === indent && cursor.code !== END) {
    const folds = header.startsWith('>') && cursor.code !== SPACE && cursor.code !== TAB;
    value += folds && previousFolds && lineEnd === '\n' ? emptyLines || ' ' : lineEnd + emptyLines;
    previousFolds = folds;
    const start = cursor.offset;
    cursor.skipToLineEnd();
    value += cursor.text.slice(start, cursor.offset);
    lineEnd = cursor.code === END ? '' : cursor.takeBreak();
    emptyLines = takeEmptyLines(cursor, indent).breaks;
  }
  cursor.atBlockStart = true;
  if (header.includes('-')) return value;
  return value + lineEnd + (header.includes('+') ? emptyLines : '');
}

function takeHeader(cursor: Cursor): string {
  const header = cursor.take(HEADER)?.[0] ?? '';
  cursor.skipBlanks();
  if (cursor.code === HASH) cursor.skipToLineEnd();
  if (isBreak(cursor.code)) cursor.takeBreak();
  else if (cursor.code !== END) {
    cursor.fail(`text after '${header[0]}' must start on the next line; quote a value that starts with it`);
  }
  return header;
}

/** Moves past empty lines, then past at most `indent` spaces of the next line. */
function takeEmptyLines(cursor: Cursor, indent: number): { breaks: string; widest: number } {
  let breaks = '';
  let widest = 0;
  for (;;) {
    while (cursor.code === SPACE && cursor.column < indent) cursor.offset++;
    if (cursor.code === TAB && cursor.column < indent) cursor.fail(TAB_INDENT);
    widest = Math.max(widest, cursor.column);
    if (!isBreak(cursor.code)) return { breaks, widest };
    breaks += cursor.takeBreak();
  }
}
