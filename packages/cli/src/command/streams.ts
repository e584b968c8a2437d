import { writeSync } from 'node:fs';
import { errorCode } from '@brine/host';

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

/** Blocks until everything is written, so that a slow reader holds the command back and exiting loses nothing. */
function writeAll(fd: number, text: string): boolean {
  const bytes = Buffer.from(text);
  for (let written = 0; written < bytes.length; ) {
    try {
      written += writeSync(fd, bytes, written);
    } catch (error) {
      const code = errorCode(error);
      if (code === 'EPIPE' || code === 'ECONNRESET') return false;
      if (code !== 'EAGAIN') throw error;
      // Another user of this pipe made it non-blocking, and it is full.
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
    }
  }
  return true;
}
