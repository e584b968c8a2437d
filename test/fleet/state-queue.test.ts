import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { dict } from '@brine/values';
import { expect, onTestFinished, test } from 'vitest';
import { BRINE_BIN } from '../support/paths.ts';
import { scratchMinion } from '../support/scratch-minion.ts';

const FILES = {
  'quick.sls': 'x: test.nop',
  'logged.sls': 'x: {cmd.run: [name: "echo in >> log; sleep 0.1; echo out >> log", cwd: $FOLDER]}',
  'held.sls': 'x: {cmd.run: [name: "touch held; while test -e held -a ! -e go; do sleep 0.02; done", cwd: $FOLDER]}',
  'nested.sls': 'x: {test.nop: [onlyif: [{fun: state.apply, args: [logged]}]]}',
};
const PATIENT = { timeout: 30_000 };

function saltCall(folder: string, ...args: string[]): ChildProcess {
  const child = spawn(join(BRINE_BIN, 'salt-call'), ['-c', folder, ...args], { stdio: ['ignore', 'pipe', 'ignore'] });
  onTestFinished(() => void child.kill());
  return child;
}

async function ended(child: ChildProcess): Promise<{ code: number; output: string }> {
  const [output, [code]] = await Promise.all([text(child.stdout as NodeJS.ReadableStream), once(child, 'exit')]);
  return { code, output };
}

async function startHeldRun(folder: string): Promise<ChildProcess> {
  const child = saltCall(folder, 'state.apply', 'held');
  await expect.poll(() => existsSync(join(folder, 'held')), PATIENT).toBe(true);
  return child;
}

test('queued runs that start together take turns', async () => {
  const { folder } = scratchMinion(FILES);
  const runs = await Promise.all(
    [1, 2, 3, 4].map(() => ended(saltCall(folder, 'state.apply', 'logged', 'queue=True'))),
  );
  expect(runs.map(({ code }) => code)).toEqual([0, 0, 0, 0]);
  expect(readFileSync(join(folder, 'log'), 'utf8')).toBe('in\nout\n'.repeat(4));
});

test('of runs that start together without a queue, exactly one works', async () => {
  const { folder } = scratchMinion(FILES);
  const refused: string[] = [];
  const runs = [1, 2, 3].map(async () => {
    const { code, output } = await ended(saltCall(folder, 'state.apply', 'held'));
    if (code !== 0) refused.push(output);
  });
  await expect.poll(() => refused.length, PATIENT).toBe(2);
  writeFileSync(join(folder, 'go'), '');
  await Promise.all(runs);
  expect(refused).toEqual(Array(2).fill(expect.stringContaining('The function "state.apply" is running as PID')));
});

test('a run in progress is listed, and holds up only what would change the host', async () => {
  const minion = scratchMinion(FILES);
  const child = await startHeldRun(minion.folder);
  const described = new RegExp(`^The function "state.apply" is running as PID ${child.pid} and was started at 2\\d+, `);
  expect(minion.run('state.running').value).toEqual([expect.stringMatching(described)]);
  expect(minion.run('state.single', ['test.nop', 'x']).retcode).toBe(1);
  expect(minion.run('state.apply', ['quick'], dict({ queue: 1 })).retcode).toBe(1);
  expect(minion.run('state.apply', ['quick'], dict({ concurrent: true })).retcode).toBe(0);
  expect(minion.run('state.show_sls', ['quick']).retcode).toBe(0);
});

test('a run that was killed holds up nothing', async () => {
  const minion = scratchMinion(FILES);
  const child = await startHeldRun(minion.folder);
  child.kill('SIGKILL');
  await once(child, 'exit');
  expect(minion.run('state.apply', ['quick']).retcode).toBe(0);
});

test('a run may start another within itself', () => {
  const minion = scratchMinion(FILES);
  minion.run('state.apply', ['nested']);
  expect(readFileSync(join(minion.folder, 'log'), 'utf8')).toBe('in\nout\n');
});
