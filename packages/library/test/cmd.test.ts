import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadMinionConfig } from '@brine/config';
import { Logger, processStatus } from '@brine/host';
import { openLocalMinion } from '@brine/runtime';
import { dict } from '@brine/values';
import { expect, test } from 'vitest';
import { folderWith } from '../../config/test/scratch.ts';
import { runProgramAs } from '../src/cmd/run-as.ts';

function openMinion(config = '') {
  const configDir = folderWith({ minion: `id: m\nroot_dir: $DIR\nfile_client: local\n${config}` });
  const logged = [];
  const log = new Logger(({ message }) => logged.push(message));
  const minion = openLocalMinion({ opts: loadMinionConfig({ configDir }).opts, log });
  return { logged, run: (name, args, kwargs = {}) => minion.run(name, args, dict(kwargs)) };
}

test('a command that is the job itself goes through a shell', () => {
  expect(openMinion().run('cmd.run', ['echo a | tr a b']).value).toBe('b');
});

test('the lists of allowed and forbidden commands hold for jobs', () => {
  const { run } = openMinion("cmd_whitelist_glob: ['echo *']\ncmd_blacklist_glob: ['* no']");
  expect(run('cmd.run', ['echo yes']).value).toBe('yes');
  expect(run('cmd.run', ['echo no']).error.message).toContain('The shell command "echo no" is not permitted');
  expect(run('cmd.exec_code', ['sh', 'pwd']).error.message).toContain('is not permitted');
});

test('a timeout ends children, orphans and those in a session of their own', async () => {
  const cwd = folderWith();
  const command = '(sleep 60 & echo $! >> pids); setsid sleep 60 & echo $! >> pids; echo $$ >> pids; sleep 60';
  expect(openMinion().run('cmd.run', [command], { cwd, timeout: 1 }).value).toContain('Timed out after 1 seconds');
  const pids = readFileSync(join(cwd, 'pids'), 'utf8').trim().split('\n').map(Number);
  expect(pids).toHaveLength(3);
  await expect.poll(() => pids.filter(processStatus)).toEqual([]);
});

test("the pid is the command's own", () => {
  const { value } = openMinion().run('cmd.run_all', ['echo $$']);
  expect(value.get('stdout')).toBe(String(value.get('pid')));
});

test('a script in the background is removed only when it has ended', async () => {
  const [cwd, sources] = [folderWith(), folderWith({ 's.sh': '#!/bin/sh\ncp "$0" copy\n' })];
  openMinion().run('cmd.script', [join(sources, 's.sh')], { cwd, bg: true });
  await expect.poll(() => readdirSync(cwd), { timeout: 20_000 }).toEqual(['copy']);
});

test('arguments, input and variables stay out of the log and of other command lines', () => {
  const { run, logged } = openMinion();
  const { value } = run('cmd.run', ['P=s3cret; cat /proc/$PPID/cmdline | grep -c hidde[n]; false'], {
    env: { A: 'hidden' },
    stdin: 's3cret',
  });
  run('cmd.run', ['cat; false'], { stdin: 's3cret', output_loglevel: 'quiet' });
  expect(value).toBe('0');
  expect(logged.join()).toContain('failed with return code: 1');
  expect(logged.join()).not.toMatch(/s3cret|hidden/);
});

test('large input and output pass whole, and arguments stay inert', () => {
  const input = 'x'.repeat(3_000_000);
  const { stdout, stderr } = runProgramAs('tee', ['/dev/stderr'], { input });
  expect([stdout.length, stderr.length]).toEqual([input.length, input.length]);
  expect(runProgramAs('printf', ['[%s]', '$(id); *', '-n', '']).stdout).toBe('[$(id); *][-n][]');
  expect(runProgramAs('no-such-program', []).status).toBe(127);
});

test("sys.doc gives a function's text and arguments", () => {
  const page = openMinion().run('sys.doc', ['grains.get']).value.get('grains.get');
  expect(page).toMatch(/^\n {4}Returns one grain.*\n {8}delimiter=':' +text\n/s);
});
