import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { loadMinionConfig } from '@brine/config';
import { Counters, Logger } from '@brine/host';
import { type Dict, dict, type Fields, traverse, type Value } from '@brine/values';
import { expect, it, onTestFinished } from 'vitest';
import { waitFor } from '../../../test/support/wait.ts';
import { PoolFullError, resultFromValue, type Task, WorkerLostError, WorkerPool } from '../src/index.ts';

/** A pool of real job workers. */
function startPool(limits = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'pool-'));
  const { opts } = loadMinionConfig({ configDir: folder, overrides: dict({ root_dir: folder, id: 'm' }) });
  const counters = new Counters();
  const options = { name: 'job', program: 'job-worker', maxWorkers: 1, maxQueued: 1, idleMs: 60_000, ...limits };
  const pool = new WorkerPool({ ...options, counters, log: new Logger(() => {}) });
  onTestFinished(async () => {
    await pool.close('the test ended');
    rmSync(folder, { recursive: true });
  });
  const call = async (name: string, args: Value[], task: Partial<Task> = {}, more: Fields = {}) => {
    const argument = dict({ opts, grains: {}, pillar: {}, details: { name, args }, ...more });
    return resultFromValue((await pool.run({ name: 'call', argument, ...task })) as Dict);
  };
  const shell = async (script: string, task?: Partial<Task>) => (await call('cmd.shell', [script], task)).value;
  const pid = async () => traverse((await call('test.arg', [])).value, 'kwargs:__pub_pid');
  return { pool, counters, call, shell, pid, folder };
}

it('keeps a worker warm, and retires it when idle', async () => {
  const { pool, pid } = startPool({ idleMs: 300 });
  const [first, second] = await Promise.all([pid(), pid()]);
  expect([typeof first, first, pool.size]).toEqual(['number', second, 1]);
  await waitFor('the worker to retire', () => pool.size === 0);
  expect(await pid()).not.toBe(first);
});

it('starts one worker ahead of its task, and retires it if none comes', async () => {
  const { pool, pid } = startPool({ idleMs: 300, maxWorkers: 2 });
  pool.warmUp();
  pool.warmUp();
  expect(pool.size).toBe(1);
  expect([typeof (await pid()), pool.size]).toEqual(['number', 1]);
  await waitFor('the worker to retire', () => pool.size === 0);
  pool.warmUp();
  await waitFor('the unused worker to retire', () => pool.size === 0);
});

it('runs tasks at the same time', async () => {
  const { shell, folder } = startPool({ maxWorkers: 2 });
  const meet = (mine: string, theirs: string) =>
    shell(`cd ${folder}; touch ${mine}; until [ -e ${theirs} ]; do sleep 0.02; done; echo met`);
  expect(await Promise.all([meet('a', 'b'), meet('b', 'a')])).toEqual(['met', 'met']);
});

it('refuses a task when its queue is full, and counts it', async () => {
  const { counters, shell } = startPool();
  const settled = await Promise.allSettled([1, 2, 3].map((n) => shell(`echo ${n}`)));
  expect(settled).toMatchObject([{ value: '1' }, { value: '2' }, { reason: expect.any(PoolFullError) }]);
  expect(counters.get('job_tasks_refused')).toBe(1);
});

it('survives a worker that dies or overruns', async () => {
  const { shell, pid } = startPool();
  await expect(shell(`kill -9 ${await pid()}`)).rejects.toThrow(
    new WorkerLostError('its process was ended by SIGKILL'),
  );
  await expect(shell('sleep 600', { timeoutMs: 500 })).rejects.toThrow('it took more than 0.5 s');
  expect(await shell('echo fine')).toBe('fine');
});

it("passes a service's answer, or its error, into the task", async () => {
  const { call } = startPool();
  const revoke = (request: () => Value) =>
    call('saltutil.revoke_auth', [], { services: { request } }, { hasMaster: true });
  expect((await revoke(() => true)).value).toBe(true);
  const failed = await revoke(() => {
    throw new Error('no master');
  });
  expect(failed.error?.message).toBe('no master');
});
