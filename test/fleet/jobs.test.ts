import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { processStatus } from '@brine/host';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { Fleet } from '../support/fleet.ts';
import { waitFor } from '../support/wait.ts';

let fleet: Fleet;

beforeAll(async () => {
  fleet = await Fleet.create({ auto_accept: true, timeout: 1, gather_job_timeout: 2 });
  fleet.write('pillar/top.sls', "base:\n  '*': [data]\n");
  fleet.write('pillar/data.sls', 'colour: red\nlist: [1]\n');
  await fleet.startMaster();
  await Promise.all(['m1', 'm2'].map((id) => fleet.join(id)));
});
afterAll(() => fleet.close());

const at = (name: string) => join(fleet.root, name);

/** Starts a job on m1 that runs until the file `NAME.go` appears. Gives its jid, and the pid of its shell. */
async function startWaiting(name: string) {
  const script = `echo $$ > ${at(name)}; until [ -e ${at(name)}.go ]; do sleep 0.05; done; echo ${name}`;
  const jid = /\d{20}/.exec((await fleet.run('salt', ['--async', 'm1', 'cmd.run', script])).stdout)?.[0] as string;
  return {
    jid,
    pid: await waitFor('the job to start', () => existsSync(at(name)) && Number(readFileSync(at(name), 'utf8'))),
  };
}

const returnOf = async (jid: string) => (await fleet.event(`salt/job/${jid}/ret/m1`)).get('return');

it('runs jobs side by side, and finds, lists and kills them', async () => {
  const [first, second] = [await startWaiting('first'), await startWaiting('second')];
  expect((await fleet.salt(['m1', 'saltutil.find_job', first.jid])).m1).toMatchObject({
    jid: first.jid,
    fun: 'cmd.run',
  });
  const active = await fleet.runner(['jobs.active']);
  expect(Object.keys(active)).toEqual([first.jid, second.jid]);
  expect(active[first.jid]).toMatchObject({ Function: 'cmd.run', Running: [{ m1: expect.any(Number) }], Returned: [] });

  expect((await fleet.salt(['m1', 'saltutil.kill_job', first.jid])).m1).toMatch(/^Signal 9 sent to job/);
  expect(await returnOf(first.jid)).toBe('ERROR: The job was interrupted: its process was ended by SIGKILL');
  await waitFor('its command to end', () => !processStatus(first.pid));
  fleet.write('second.go', '');
  expect(await returnOf(second.jid)).toBe('second');
  expect(await fleet.salt(['m1', 'saltutil.running'])).toEqual({ m1: [] });
});

it('keeps the pillar that it has until a refresh', async () => {
  fleet.write('pillar/data.sls', 'colour: blue\nlist: [1]\n');
  expect(await fleet.salt(['m1', 'pillar.raw', 'colour'])).toEqual({ m1: 'red' });
  await fleet.salt(['m1', 'saltutil.refresh_pillar']);
  expect(await fleet.salt(['-I', 'colour:blue', 'pillar.raw', 'colour'])).toEqual({ m1: 'blue' });
});

it("does not let one job's template change the next job's pillar", async () => {
  const template = '{% do pillar.list.append(2) %}echo {{ pillar.list | length }}';
  for (const _ of [1, 2]) expect(await fleet.salt(['m1', 'cmd.run', template, 'template=jinja'])).toEqual({ m1: '2' });
});

it('makes a new grain one that the master can target', async () => {
  await fleet.salt(['m2', 'grains.setval', 'rack', 'r7']);
  expect(await fleet.salt(['-G', 'rack:r7', 'grains.get', 'rack'])).toEqual({ m2: 'r7' });
});

it('runs parallel states at the same time, with files from the master', async () => {
  const meet = (mine: string, theirs: string) =>
    `${mine}:\n  cmd.script:\n    - source: salt://meet.sh\n    - args: ${at(mine)} ${at(theirs)}\n    - parallel: True\n`;
  fleet.write('states/meet.sh', '#!/bin/sh\ntouch "$1"; until [ -e "$2" ]; do sleep 0.05; done\n');
  fleet.write('states/both.sls', meet('left', 'right') + meet('right', 'left'));
  const results = Object.values((await fleet.salt(['m1', 'state.apply', 'both'])).m1);
  expect(results).toMatchObject([{ result: true }, { result: true }]);
});

it('lists and looks up jobs, and prints events', async () => {
  const watcher = fleet.start('brine', 'salt-run', [
    '-c',
    fleet.masterDir,
    'state.event',
    'salt/job/*/ret/m2',
    'count=1',
  ]);
  await waitFor(
    'the event to be printed',
    async () => (await fleet.salt(['m2', 'test.echo', 'é'])) && !watcher.isRunning,
  );
  const [tag, json] = (await watcher.ended).stdout.trimEnd().split('\t');
  const { jid, ...event } = JSON.parse(json);
  expect([tag, event]).toMatchObject([
    `salt/job/${jid}/ret/m2`,
    { id: 'm2', return: 'é', fun: 'test.echo', success: true },
  ]);
  const summary = { Function: 'test.echo', Arguments: ['é'], Target: 'm2', 'Target-type': 'glob' };
  const found = await fleet.runner([
    'jobs.list_jobs',
    'search_function=test.e*',
    'search_target=m2',
    'start_time=2020-01-01 10:00',
  ]);
  expect(new Set(Object.values(found).map((job) => (job as typeof summary).Function))).toEqual(new Set(['test.echo']));
  expect(await fleet.runner(['jobs.list_jobs', 'end_time=2020, Jan 01 10:00'])).toEqual({});
  expect(await fleet.runner(['jobs.list_job', jid])).toMatchObject({
    ...summary,
    Minions: ['m2'],
    Result: { m2: { return: 'é' } },
  });
});

it('keeps a variable for later jobs only with update_minion', async () => {
  await fleet.salt(['m1', 'environ.setenv', '{PASSING: one}']);
  await fleet.salt(['m1', 'environ.setenv', '{LASTING: two}', 'update_minion=True']);
  expect(await fleet.salt(['m1', 'environ.item', '[PASSING, LASTING]'])).toEqual({
    m1: { PASSING: '', LASTING: 'two' },
  });
});

it('delivers a result that was finished while the master was away', async () => {
  const { jid, pid } = await startWaiting('away');
  await fleet.master?.stop('SIGKILL');
  fleet.write('away.go', '');
  await waitFor('the job to finish', () => !processStatus(pid));
  await fleet.minions.get('m1')?.logged('will keep trying');
  await fleet.startMaster();
  expect(await waitFor('the return', async () => (await fleet.runner(['jobs.lookup_jid', jid])).m1)).toBe('away');
  await fleet.answering(['m1', 'm2']);
});

it('reports a stopped minion as down', async () => {
  expect((await fleet.minions.get('m1')?.stop())?.status).toBe(0);
  const ran = await fleet.run('salt-run', ['--out=json', '--strict', 'manage.status']);
  expect([ran.status, JSON.parse(ran.stdout)]).toEqual([1, { up: ['m2'], down: ['m1'] }]);
});
