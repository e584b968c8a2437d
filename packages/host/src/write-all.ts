import { writeSync } from 'node:fs';
import { sleepSync } from './clock.ts';
import { errorCode } from './errors.ts';

/** Blocks until everything is written, so that a slow reader holds us back and exiting loses nothing. False once nobody reads. */
export function writeAll(fd: number, text: string): boolean {
  const bytes = Buffer.from(text);
  for (let written = 0; written < bytes.length; ) {
    try {
      written += writeSync(fd, bytes, written);
    } catch (error) {
      const code = errorCode(error);
      if (code === 'EPIPE' || code === 'ECONNRESET') return false;
      if (code !== 'EAGAIN') throw error;
      // Another user of this pipe made it non-blocking, and it is full.
      sleepSync(1);
    }
  }
  return true;
}
