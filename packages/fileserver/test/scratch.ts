import { execFileSync } from 'node:child_process';
import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Logger } from '@brine/host';
import { onTestFinished } from 'vitest';

/** A folder that lasts for one test, prepared by a shell script. */
export function scratch(script = '') {
  const top = realpathSync(mkdtempSync(join(tmpdir(), 'brine-files-')));
  onTestFinished(() => rmSync(top, { recursive: true }));
  const sh = (text: string) => execFileSync('sh', ['-ec', text], { cwd: top, encoding: 'utf8' });
  sh(script);
  const messages: string[] = [];
  return { top, sh, messages, log: new Logger(({ message }) => messages.push(message)) };
}
