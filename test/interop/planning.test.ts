import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { quoteShell } from '@brine/render';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Fleet } from '../support/fleet.ts';
import { BRINE_BIN } from '../support/paths.ts';
import { waitFor } from '../support/wait.ts';

let fleet: Fleet;
const at = (path: string) => join(fleet.root, path);

beforeAll(async () => {
  fleet = await Fleet.create({ auto_accept: true, log_level_logfile: 'debug', log_file: '/log' });
  fleet.write('pillar/top.sls', "base: {'*': [app]}");
  fleet.write('pillar/app.sls', 'password: letmein');
  fleet.write('states/mark.sls', `'${at('{{ grains.id }}.mark')}': file.touch`);
  fleet.write(
    'states/slow.sls',
    `first: test.nop
"wait {{ pillar.password }} \\e[31m": {cmd.run: [name: 'until [ -e ${at('go')} ]; do sleep 0.05; done']}
last: test.nop`,
  );
  await fleet.startMaster();
  await Promise.all([fleet.join('ours'), fleet.join('theirs', '3008')]);
});
afterAll(() => fleet.close());

/** Runs a command on a pseudo-terminal, and lets its slow state end once `awaited` has been drawn. */
async function onTerminal(command: string, args: string[], awaited: string) {
  rmSync(at('go'), { force: true });
  const line = [join(BRINE_BIN, command), ...args].map(quoteShell).join(' ');
  const child = spawn('script', ['-qec', line, '/dev/null'], { env: { ...process.env, TERM: 'xterm', NO_COLOR: '1' } });
  const ended = once(child, 'close');
  let drawn = '';
  child.stdout.setEncoding('utf8').on('data', (text) => (drawn += text));
  await waitFor(awaited, () => drawn.includes(awaited) || child.exitCode !== null).finally(() => fleet.write('go', ''));
  const [status] = await ended;
  return { status, drawn, screen: screenAfter(drawn) };
}

/** What a terminal is left showing. */
function screenAfter(drawn: string): string {
  const rows = [''];
  let [row, column] = [0, 0];
  // biome-ignore lint/suspicious/noControlCharactersInRegex: they are the subject
  for (const [token, count, code] of drawn.matchAll(/\x1b\[\??(\d*)([A-Za-z])|./gs)) {
    const line = rows[row] ?? '';
    if (token === '\r') column = 0;
    else if (token === '\n') row++;
    else if (code === 'A') row -= Number(count);
    else if (code === 'K' || code === 'J') rows.splice(row, code === 'J' ? rows.length : 1, line.slice(0, column));
    else if (!code) rows[row] = line.slice(0, column) + token + line.slice(++column);
  }
  return Array.from(rows, (text = '') => text)
    .join('\n')
    .trimEnd();
}

const AT_WORK = '[2/3]  cmd.run wait ********** \\x1b[31m';
const timeless = (text: string) =>
  text
    .replace(/[\d.:]+ +m?s$|(?<=Started: ).*|^ +\d+$/gm, '')
    .replace(/ +$/gm, '')
    .trimEnd();

test("a terminal shows where each of Brine's minions is, and is left with the output of a pipe", async () => {
  const since = fleet.events.length;
  const args = ['--static', '*', 'state.apply', 'slow', '--state-output=terse'];
  const { status, drawn, screen } = await onTerminal('salt', ['-c', fleet.masterDir, ...args], `ours  ${AT_WORK}`);
  expect([status, drawn]).toEqual([
    0,
    expect.stringContaining(`ours  ${AT_WORK}\r\n0 of 2 returned; 1 more under way`),
  ]);
  const piped = await fleet.run('salt', args);
  expect(piped.stderr).toBe('');
  const linesOf = (text: string) => timeless(text).split('\n').sort();
  expect(linesOf(screen)).toEqual(linesOf(piped.stdout));
  const events = fleet.events.slice(since);
  const asked = events.filter(({ tag, data }) => tag.endsWith('/publish') && data.get('fun') === 'state.apply');
  expect(asked.map(({ data }) => data.has('brine_progress'))).toEqual([true, false]);
  expect(events.filter(({ tag }) => tag.includes('prog'))).toEqual([]);
  expect(readFileSync(at('master/log'), 'utf8')).not.toContain('cmd.run wait');
});

test('salt-call shows its progress too, and clears it', async () => {
  const args = ['state.apply', 'slow', '--state-output=terse'];
  const { drawn, screen } = await onTerminal('salt-call', ['-c', at('ours'), ...args], AT_WORK);
  expect(drawn).toContain(AT_WORK);
  expect(timeless(screen)).toBe(timeless((await fleet.saltCall('ours', args)).stdout));
});

test("Salt's minion does not apply a plan that it cannot have made, whoever's command sends it", async () => {
  const plans = await fleet.salt(['*', 'state.plan', 'mark']);
  expect(plans.theirs).toContain('not available');
  const applied = await fleet.salt(['*', 'state.apply', 'mark', `plan=${plans.ours.plan}`], '3008');
  expect(applied.theirs).toContain("'state.apply_plan' is not available");
  expect(['ours', 'theirs'].map((id) => existsSync(at(`${id}.mark`)))).toEqual([true, false]);
});

test("through Salt's master, a plan is still guarded and a terminal only counts returns", async () => {
  await fleet.master?.stop();
  await fleet.startMaster('3008');
  await fleet.answering(['ours', 'theirs']);
  const { status } = await onTerminal('salt', ['-c', fleet.masterDir, '*', 'state.apply', 'slow'], '0 of 2 returned');
  expect(status).toBe(0);
  const applied = await fleet.salt(['theirs', 'state.apply', 'mark', 'plan=20260101000000000000']);
  expect([applied.theirs, existsSync(at('theirs.mark'))]).toEqual([expect.stringContaining('not available'), false]);
}, 180_000);
