import { isUtf8 } from 'node:buffer';
import * as fs from 'node:fs';
import { hashFile } from '@brine/fileserver';
import { looksBinary } from '@brine/render';
import { toBytes, unifiedDiff } from '@brine/values';
import type { Digest } from './source/source.ts';

/** What a file holds or should hold: bytes in memory, or a file of any size. */
export type Content = Buffer | { readonly path: string };

const CHUNK_BYTES = 256 * 1024;
const SNIFFED_BYTES = 512;
/** Larger files are not compared line by line. */
const MAX_DIFF_BYTES = 10 * 1024 * 1024;

export function bytesOf(content: Content): Buffer {
  return Buffer.isBuffer(content) ? content : fs.readFileSync(content.path);
}

function sizeOf(content: Content): number {
  return Buffer.isBuffer(content) ? content.length : fs.statSync(content.path).size;
}

export function* chunksOf(content: Content, size = CHUNK_BYTES): Generator<Buffer> {
  if (Buffer.isBuffer(content)) return yield content;
  const fd = fs.openSync(content.path, 'r');
  try {
    for (;;) {
      const buffer = Buffer.allocUnsafe(size);
      const count = fs.readSync(fd, buffer);
      if (count === 0) return;
      yield buffer.subarray(0, count);
    }
  } finally {
    fs.closeSync(fd);
  }
}

export function hasDigest(path: string, digest: Digest): boolean {
  return hashFile(path, digest.type) === digest.sum;
}

export function holds(path: string, content: Content): boolean {
  if (!Buffer.isBuffer(content)) return hashFile(path, 'sha256') === hashFile(content.path, 'sha256');
  const fd = fs.openSync(path, 'r');
  try {
    // One byte more shows a longer file. Sizes cannot tell, since those under /proc and /sys are made up.
    const buffer = Buffer.allocUnsafe(content.length + 1);
    let [length, count] = [0, 0];
    do {
      count = fs.readSync(fd, buffer, length, buffer.length - length, null);
      length += count;
    } while (count > 0 && length < buffer.length);
    return length === content.length && content.compare(buffer, 0, length) === 0;
  } finally {
    fs.closeSync(fd);
  }
}

export function isBinary(content: Content): boolean {
  const [first = Buffer.alloc(0)] = chunksOf(content, SNIFFED_BYTES);
  return looksBinary(first.subarray(0, SNIFFED_BYTES));
}

/** Lines with their ends, which are line feeds only. */
export function linesOf(text: string): string[] {
  return text.match(/[^\n]*\n|[^\n]+/g) ?? [];
}

/** Lines with their ends, where a lone carriage return is one too. */
export function universalLinesOf(text: string): string[] {
  return text.match(/[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+/g) ?? [];
}

/** The bytes of a text, one character for each, which lets any file be edited without harm. */
export function toByteText(data: string | Uint8Array): string {
  return toBytes(data).toString('latin1');
}

/** Byte text for display: as UTF-8 where it is that. */
export function fromByteText(text: string): string {
  const bytes = Buffer.from(text, 'latin1');
  return isUtf8(bytes) ? bytes.toString() : text;
}

export const HIDDEN_DIFF = '<show_changes=False>';

/** How two contents differ, as Salt reports it. `forMissingEnd` follows a last line that has no line feed. */
export function describeDifference(
  old: Content,
  wanted: Content,
  oldName?: string,
  wantedName?: string,
  forMissingEnd = '',
): string {
  if (isBinary(old)) return isBinary(wanted) ? 'Replace binary file' : 'Replace binary file with text file';
  if (isBinary(wanted)) return 'Replace text file with binary file';
  if (Math.max(sizeOf(old), sizeOf(wanted)) > MAX_DIFF_BYTES) return 'Replace large file';
  const lines = (content: Content): string[] => linesOf(toByteText(bytesOf(content))).map(fromByteText);
  return unifiedDiff(lines(old), lines(wanted), oldName, wantedName)
    .map((line) => (line.endsWith('\n') ? line : line + forMissingEnd))
    .join('');
}

/** The `ignore_*` arguments. Any of them makes the order of lines unimportant too, as in Salt. */
export interface Leniency {
  readonly ignore_ordering: boolean;
  readonly ignore_whitespace: boolean;
  readonly ignore_comment_characters: readonly string[] | null;
}

export function isLenient(leniency: Leniency): boolean {
  return leniency.ignore_ordering || leniency.ignore_whitespace || Boolean(leniency.ignore_comment_characters?.length);
}

/** Whether a difference is more than what `leniency` overlooks. */
export function isSignificant(difference: string, leniency: Leniency): boolean {
  if (!difference.startsWith('--- ')) return difference !== '';
  const essence = (line: string): string => {
    const marks = leniency.ignore_comment_characters ?? [];
    const code = marks.reduce((rest, mark) => rest.split(mark, 1)[0] ?? '', line.slice(1));
    return leniency.ignore_whitespace ? code.trim() : code;
  };
  const body = linesOf(difference).slice(2);
  const side = (sign: string): string =>
    JSON.stringify(
      body
        .filter((line) => line.startsWith(sign))
        .map(essence)
        .filter(Boolean)
        .sort(),
    );
  return side('+') !== side('-');
}
