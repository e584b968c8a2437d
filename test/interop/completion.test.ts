import { spawn } from 'node:child_process';
import { which } from '@brine/host';
import { expect, it, onTestFinished } from 'vitest';
import { HOSTILE_ID, prepareCompletion } from '../support/completion.ts';
import { Fleet } from '../support/fleet.ts';
import { BRINE_BIN } from '../support/paths.ts';
import { waitFor } from '../support/wait.ts';

it.each([
  ['bash', 'bash --norc -i', ''],
  ['zsh', 'zsh -f -i', 'bindkey -e; autoload -U compinit; compinit -u -D; '],
])('completes at a real prompt of %s', async (shell, command, setUp) => {
  if (!which(shell)) throw new Error(`${shell} is missing. Run: apt-get install ${shell}`);
  const fleet = await Fleet.create();
  prepareCompletion(fleet);
  const env = {
    PATH: `${BRINE_BIN}:${process.env.PATH}`,
    SALT_CONFIG_DIR: fleet.masterDir,
    HOME: fleet.root,
    HISTFILE: '/dev/null',
    TERM: 'vt100',
  };
  const terminal = spawn('script', ['-qc', command, '/dev/null'], { env });
  onTestFinished(() => {
    terminal.kill('SIGKILL');
    return fleet.close();
  });
  let screen = '';
  terminal.stdout.on('data', (text) => (screen += text));
  terminal.stdin.write(`${setUp}source <(salt --shell-completion ${shell}); echo re''ady\n`);
  await waitFor('the prompt', () => screen.includes('ready'));
  // Ctrl-A goes to the start of the line, so that the words are printed and not run.
  terminal.stdin.write("salt ev\t--out=ya\tstate.app\tntp,nginx.c\t\x01printf '<%s>' \n");
  await waitFor('the words', () => screen.includes('<salt>') && screen.includes('<ntp'));
  expect(screen).toContain(`<salt><${HOSTILE_ID}><--out=yaml><state.apply><ntp,nginx.config>`);
});
