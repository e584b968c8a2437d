import { UserError } from '@brine/host';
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

/** Asks for one line. It takes no more of the input than that, since another question may follow. */
export async function ask(question: string, kind?: 'hidden'): Promise<string> {
  const { stdin } = process;
  const isRaw = kind === 'hidden' && stdin.isTTY;
  if (isRaw) stdin.setRawMode(true);
  writeError(question);
  let typed: string[] = [];
  try {
    for (;;) {
      const key = await nextCharacter();
      if (key === undefined && typed.length === 0) throw new UserError(`No answer to '${question.trim()}'`);
      if (key === undefined || key === '\n' || (isRaw && key === '\r')) return typed.join('').replace(/\r$/, '');
      if (isRaw && (key === CONTROL.c || key === CONTROL.d)) throw new UserError('Interrupted', 130);
      if (isRaw && key === CONTROL.u) typed = [];
      else if (isRaw && (key === CONTROL.backspace || key === '\b')) typed.pop();
      else typed.push(key);
    }
  } finally {
    if (isRaw) stdin.setRawMode(false);
    if (isRaw || !stdin.isTTY) writeError('\n');
  }
}

const CONTROL = { c: '\x03', d: '\x04', u: '\x15', backspace: '\x7f' };

async function nextCharacter(): Promise<string | undefined> {
  const stdin = process.stdin.setEncoding('utf8');
  for (;;) {
    const character = stdin.read(1) as string | null;
    if (character !== null || stdin.readableEnded) return character ?? undefined;
    await new Promise<void>((resolve) => {
      const wake = (): void => {
        stdin.off('readable', wake).off('end', wake);
        resolve();
      };
      stdin.on('readable', wake).on('end', wake);
    });
  }
}
