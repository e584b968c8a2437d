import { once } from 'node:events';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { listDirIfExists, processStatus, signalTree } from '@brine/host';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { Fleet } from '../support/fleet.ts';
import { waitFor } from '../support/wait.ts';

let fleet: Fleet;

beforeAll(async () => {
  fleet = await Fleet.create({ auto_accept: true, timeout: 1, gather_job_timeout: 3 });
  await fleet.startMaster();
  await Promise.all(['m1', 'm2'].map((id) => fleet.join(id)));
});
afterAll(() => fleet.close());

const at = (name: string) => join(fleet.root, name);
const lines = (name: string) => (existsSync(at(name)) ? readFileSync(at(name), 'utf8').split('\n').slice(0, -1) : []);
const journal = (id = 'm1') => listDirIfExists(at(`${id}/cache/journal`));
const stored = (jid: string, id = 'm1') =>
  waitFor('the return', async () => (await fleet.runner(['jobs.lookup_jid', jid]))[id]);

async function states(jid: string) {
  const { minions } = await fleet.runner(['jobs.status', jid]);
  return Object.fromEntries(Object.entries<{ state: string }>(minions).map(([id, { state }]) => [id, state]));
}

async function publish(...args: string[]) {
  return /\d{20}/.exec((await fleet.run('salt', ['--async', ...args])).stdout)?.[0] as string;
}

/** Notes its shell's pid in the file NAME, and runs until `NAME.go` appears. */
const waiting = (name: string) =>
  `echo $$ >> ${at(name)}; until [ -e ${at(name)}.go ]; do sleep 0.05; done; echo ${name}`;
const shellOf = (name: string) => waitFor('the job to start', () => Number(lines(name)[0]));

/** Ends the daemon alone. Its output stays open in the jobs that outlive it. */
async function endDaemon(id: string, signal: NodeJS.Signals) {
  const { child } = fleet.minions.get(id) as NonNullable<typeof fleet.master>;
  child.kill(signal);
  return (await once(child, 'exit'))[0];
}

it('keeps a result while both daemons are killed', async () => {
  const jid = await publish('m1', 'cmd.run', waiting('both'));
  await shellOf('both');
  expect(await states(jid)).toEqual({ m1: 'running' });
  await fleet.master?.stop('SIGKILL');
  fleet.write('both.go', '');
  await waitFor('the result on disk', () => journal().includes(`${jid}.result`));
  await fleet.minions.get('m1')?.stop('SIGKILL');
  fleet.startMinion('m1');
  await fleet.startMaster();
  expect(await stored(jid)).toBe('both');
  expect([await states(jid), lines('both').length]).toEqual([{ m1: 'done' }, 1]);
  await waitFor('an empty journal', () => journal().length === 0);
  await fleet.answering(['m1', 'm2']);
});

it('reports a job that a crash cut off, and does not run it again', async () => {
  const jid = await publish('m1', 'cmd.run', waiting('crash'));
  await shellOf('crash');
  await fleet.minions.get('m1')?.stop('SIGKILL');
  expect(await states(jid)).toEqual({ m1: 'offline' });
  await fleet.join('m1');
  expect(await stored(jid)).toBe('ERROR: The job was interrupted: its process ended along with the minion');
  expect([await states(jid), lines('crash').length]).toEqual([{ m1: 'interrupted' }, 1]);
});

it.each(['SIGTERM', 'SIGKILL'] as const)(
  'lets a state run outlive a %s of its minion, and use the next',
  async (signal) => {
    fleet.write(`states/${signal}.txt`, 'fetched afterwards\n');
    const steps = {
      restart: { 'cmd.run': [{ name: waiting(signal) }] },
      after: { 'file.managed': [{ name: at(`${signal}.txt`) }, { source: `salt://${signal}.txt` }] },
    };
    fleet.write(`states/${signal}.sls`, JSON.stringify(steps));
    const jid = await publish('m1', 'state.apply', signal);
    const worker = processStatus(await shellOf(signal))?.parent as number;
    try {
      expect(await endDaemon('m1', signal)).toBe(signal === 'SIGTERM' ? 0 : null);
      fleet.write(`${signal}.go`, '');
      await fleet.join('m1');
      await waitFor('the worker to end', () => !processStatus(worker));
    } finally {
      if (processStatus(worker)) signalTree(worker, 'SIGKILL');
    }
    await fleet.event(`salt/job/${jid}/ret/m1`);
    expect([await states(jid), lines(`${signal}.txt`)]).toEqual([{ m1: 'done' }, ['fetched afterwards']]);
  },
);

it('waits for a result through a restart of the minion, and of the master', async () => {
  const command = fleet.run('salt', ['--out=json', '-t', '2', 'm1', 'cmd.run', waiting('ride')]);
  await shellOf('ride');
  await endDaemon('m1', 'SIGTERM');
  await fleet.master?.stop('SIGKILL');
  fleet.write('ride.go', '');
  await waitFor('the result on disk', () => journal().some((name) => name.endsWith('.result')));
  fleet.startMinion('m1');
  await fleet.startMaster();
  expect(await command).toEqual({ status: 0, stdout: '{\n    "m1": "ride"\n}\n', stderr: '' });
  await fleet.answering(['m1', 'm2']);
});

it('finds a result that the master stored while the command was not listening', async () => {
  const command = fleet.start('brine', 'salt', [
    '-c',
    fleet.masterDir,
    '--out=json',
    '--show-jid',
    'm1',
    'cmd.run',
    waiting('deaf'),
  ]);
  await Promise.all([shellOf('deaf'), command.logged('jid: ')]);
  command.child.kill('SIGSTOP');
  await fleet.master?.stop('SIGKILL');
  await fleet.startMaster();
  fleet.write('deaf.go', '');
  await stored(/\d{20}/.exec(command.stderr)?.[0] as string);
  command.child.kill('SIGCONT');
  expect(await command.ended).toMatchObject({ status: 0, stdout: '{\n    "m1": "deaf"\n}\n' });
  await fleet.answering(['m1', 'm2']);
});

it('runs a job once on a minion that is back in time, and otherwise not at all', async () => {
  await fleet.minions.get('m2')?.stop();
  const note = (name: string) => ['m?', 'cmd.run', `echo ran >> ${at(name)}; exit ${Number(name === 'late')}`];
  const late = await publish('--deliver-within', '2s', ...note('late'));
  const [kept, plain] = [await publish('--deliver-within', '1h', ...note('kept')), await publish(...note('plain'))];
  for (const jid of [late, kept, plain]) await fleet.event(`salt/job/${jid}/ret/m1`);
  expect(await states(kept)).toEqual({ m1: 'done', m2: 'queued' });
  await waitFor('the deadline', async () => (await states(late)).m2 === 'expired');
  await fleet.master?.stop('SIGKILL');
  await fleet.startMaster();
  for (let restarts = 0; restarts < 2; restarts++) {
    await fleet.minions.get('m2')?.stop();
    await fleet.join('m2');
    await fleet.event(`salt/job/${kept}/ret/m2`);
  }
  expect(await Promise.all([kept, late, plain].map(states))).toEqual([
    { m1: 'done', m2: 'done' },
    { m1: 'failed', m2: 'expired' },
    { m1: 'done', m2: 'offline' },
  ]);
  expect(['kept', 'late', 'plain'].map((name) => lines(name).length)).toEqual([2, 1, 1]);
});

it('cancels what waits for a key that is deleted before its minion has ever connected', async () => {
  fleet.write('master/pki/minions/m3', readFileSync(at('master/pki/minions/m1')));
  const jid = await publish('--deliver-within', '1h', '-L', 'm3', 'test.ping');
  expect(await states(jid)).toEqual({ m3: 'queued' });
  await fleet.run('salt-key', ['-y', '-d', 'm3']);
  await waitFor('the job to be cancelled', async () => (await states(jid)).m3 === 'offline');
  await fleet.answering(['m1', 'm2']);
});

it('refuses a deadline that it cannot keep', async () => {
  const refusal = async (...args: string[]) => (await fleet.run('salt', [...args, 'm1', 'test.ping'])).stderr;
  expect(await refusal('--deliver-within', 'soon')).toContain('a span such as');
  expect(await refusal('--deliver-within', '1h', '-b', '1')).toContain('Nothing was sent');
  expect(await refusal('--deliver-within', '99w')).toContain('up to 365 days');
});

it('brings a result of 50 MB whole', async () => {
  await fleet.answering(['m1']);
  const command = "head -c 50000000 /dev/zero | tr '\\0' x";
  const ran = await fleet.run('salt', ['-t', '50', 'm1', 'cmd.run', command, '--out=json']);
  expect([ran.status, JSON.parse(ran.stdout).m1 === 'x'.repeat(50_000_000)]).toEqual([0, true]);
});

it('reports and keeps a damaged entry, and runs jobs with no journal at all', async () => {
  await fleet.minions.get('m2')?.stop();
  const jid = await publish('m2', 'test.ping');
  fleet.write(`m2/cache/journal/${jid}.result`, 'not msgpack');
  await fleet.join('m2');
  expect(await stored(jid, 'm2')).toContain(`${jid}.result is damaged`);
  expect(await states(jid)).toEqual({ m2: 'interrupted' });
  expect(readFileSync(at(`m2/cache/journal_damaged/${jid}.result`), 'utf8')).toBe('not msgpack');
  await waitFor('an empty journal', () => journal('m2').length === 0);
  rmSync(at('m2/cache/journal'), { recursive: true });
  fleet.write('m2/cache/journal', 'in the way');
  expect(await fleet.salt(['m2', 'cmd.run', 'echo anyway'])).toEqual({ m2: 'anyway' });
  await fleet.minions.get('m2')?.logged('will not survive a restart');
  const { m2 } = await fleet.salt(['--deliver-within', '1h', 'm2', 'cmd.run', 'echo twice']);
  expect(m2).toMatch(/^ERROR: The job did not run: the minion cannot write its journal/);
});
