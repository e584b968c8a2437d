import { isUtf8 } from 'node:buffer';
import { asBuffer, SourceError, type SourcePosition } from '@brine/values';

/** A file's text as Python reads it: UTF-8, with every kind of line end turned into `\n`. */
export function decodeSource(source: string | Uint8Array, file: string): string {
  if (typeof source !== 'string' && !isUtf8(source)) throw notUtf8(asBuffer(source), file);
  const text = typeof source === 'string' ? source : asBuffer(source).toString();
  return text.includes('\r') ? text.replace(/\r\n?/g, '\n') : text;
}

export function withoutBom(text: string): string {
  return text.startsWith('\ufeff') ? text.slice(1) : text;
}

function notUtf8(bytes: Buffer, file: string): SourceError {
  if (/^(?:fffe|feff)/.test(bytes.toString('hex', 0, 2))) {
    return new SourceError('The file is UTF-16; save it as UTF-8', { file, line: 1, column: 1 });
  }
  const lines = bytes.toString('latin1').split('\n');
  const index = lines.findIndex((line) => !isUtf8(Buffer.from(line, 'latin1')));
  const shown = Buffer.from(lines[index] ?? '', 'latin1').toString();
  return new SourceError('The file is not valid UTF-8', { file, line: index + 1, column: shown.indexOf('\ufffd') + 1 });
}

/** Makes a function from positions in `text` to offsets. The text is scanned on its first call. */
export function offsetsIn(text: string): (position: SourcePosition) => number {
  let lineStarts: number[] | undefined;
  return ({ line, column }) => {
    lineStarts ??= [0, ...Array.from(text.matchAll(/\r\n?|\n/g), (end) => end.index + end[0].length)];
    return Math.min(text.length, (lineStarts[line - 1] ?? text.length) + column - 1);
  };
}

/** Runs a parser over text that a template produced, and moves its errors to the template's own lines. */
export function parsingRendered<T>(
  text: string,
  errorAt: ((offset: number, reason: string) => SourceError) | undefined,
  parse: () => T,
): T {
  try {
    return parse();
  } catch (error) {
    throw errorAt && error instanceof SourceError ? errorAt(offsetsIn(text)(error.position), error.reason) : error;
  }
}

/** Salt's guess from the start of a file: it holds a NUL, or more than 30% of its bytes are not text. */
export function looksBinary(block: Uint8Array): boolean {
  if (block.includes(0)) return true;
  const allowsHighBytes = startsUtf8(block);
  const isText = (byte: number): boolean =>
    byte > 0x7f ? allowsHighBytes : /[ -~\b\t\n\f\r]/.test(String.fromCharCode(byte));
  return block.filter((byte) => !isText(byte)).length > 0.3 * block.length;
}

/** Whether bytes are UTF-8, perhaps cut off within a character. */
function startsUtf8(block: Uint8Array): boolean {
  return !new TextDecoder().decode(block, { stream: true }).includes('\ufffd') || isUtf8(block);
}
