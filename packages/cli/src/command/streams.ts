import { writeAll } from '@brine/host';

const STDOUT = 1;
const STDERR = 2;

/** Writes to stdout. Gives false when nobody reads it any more, as after `| head`. */
export function write(text: string): boolean {
  return writeAll(STDOUT, text);
}

export function print(line: string): boolean {
  return writeAll(STDOUT, `${line}\n`);
}

export function writeError(text: string): void {
  writeAll(STDERR, text);
}

export function printError(line: string): void {
  writeAll(STDERR, `${line}\n`);
}
