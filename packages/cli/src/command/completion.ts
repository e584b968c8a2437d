import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { builtPath, bundlePath } from '@brine/host';

/** How the scripts in `completions` call a command. It is a flag so that Salt's own commands refuse it, and run nothing. */
export const WORDS_AFTER = '--words-after';

/** In a process of its own, since no command should have to load every function's name. */
export function printWordsAfter(command: string, line: string): number {
  return spawnSync(process.execPath, [bundlePath('complete'), command, line], { stdio: 'inherit' }).status ?? 1;
}

export function completionScript(shell: string): string {
  return readFileSync(builtPath(`completions/salt.${shell}`), 'utf8');
}
