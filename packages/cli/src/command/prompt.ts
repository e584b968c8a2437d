import type { Dict } from '@brine/values';
import { isMachineReadable } from '../output/outputters.ts';
import { printError, write, writeError } from './streams.ts';

/** Asks whether to go on. An empty line gives `byDefault`; no line at all is a no. */
export async function confirm(byDefault: boolean, opts: Dict): Promise<boolean> {
  (isMachineReadable(opts) ? writeError : write)(`Proceed? ${byDefault ? '[n/Y]' : '[N/y]'} `);
  for await (const typed of process.stdin) {
    const answer = String(typed).charAt(0).toLowerCase();
    return answer === '\n' || answer === '\r' ? byDefault : answer === 'y';
  }
  printError('\nNo answer, so nothing was changed. Use -y to go on without asking.');
  return false;
}
