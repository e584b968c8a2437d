import { writeAll } from '@brine/host';

const STDOUT = 1;
const STDERR = 2;

/** Takes the status lines off the terminal. Empty while there are none. */
let eraser = '';

/** Replaces the lines that stand below the output, on stderr. Any other writing removes them. */
export function showStatus(lines: readonly string[]): void {
  if (eraser === '' && lines.length === 0) return;
  // Without wrapping, each line takes one row however wide its characters are.
  writeAll(STDERR, eraser + (lines.length > 0 ? `\x1b[?7l${lines.join('\n')}\x1b[?7h\n` : ''));
  eraser = lines.length > 0 ? `\r\x1b[${lines.length}A\x1b[J` : '';
}

function writeTo(fd: number, text: string): boolean {
  showStatus([]);
  return writeAll(fd, text);
}

/** Writes to stdout. Gives false when nobody reads it any more, as after `| head`. */
export function write(text: string): boolean {
  return writeTo(STDOUT, text);
}

export function print(line: string): boolean {
  return writeTo(STDOUT, `${line}\n`);
}

export function writeError(text: string): void {
  writeTo(STDERR, text);
}

export function printError(line: string): void {
  writeTo(STDERR, `${line}\n`);
}
