import { existsSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { openStore } from '@brine/store';
import { type Dict, dumpJson } from '@brine/values';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { type Call, callAll } from '../support/calls.ts';
import { Fleet } from '../support/fleet.ts';
import { waitFor } from '../support/wait.ts';

let fleet: Fleet;
const plain = (data: Dict) => JSON.parse(dumpJson(data));
const at = (path: string) => join(fleet.root, path);
const lines = (path: string) => (existsSync(at(path)) ? readFileSync(at(path), 'utf8').trim().split('\n') : []);
const on = async (id: string, ...calls: Call[]) => (await callAll(fleet, [id], calls))[id];
const returned = async (name: string, id = 'm1', since = 0) =>
  plain(await fleet.event(new RegExp(`/ret/${id}$`), (data) => data.get('schedule') === name, since));
const toFile = (name: string) => ({ returner: 'rawfile_json', return_kwargs: { filename: at(name) } });

beforeAll(async () => {
  fleet = await Fleet.create();
  fleet.configureMaster({
    peer: { m1: ['schedule.add', 'test.ping'] },
    schedule: { tidy: { function: 'test.arg', args: ['x'], seconds: 2, ...toFile('master.json') } },
  });
  fleet.write('pillar/top.sls', 'base: {m1: [jobs]}');
  fleet.write('pillar/jobs.sls', '');
  fleet.write('states/failing.sls', 'one: test.fail_without_changes');
  // As Salt leaves it.
  fleet.write(
    'm1/minion.d/_schedule.conf',
    `schedule:
  __master_alive_salt: {function: status.master, seconds: 1}
  early: {function: test.echo, args: [saved], cron: '0 0 29 2 *', name: early, run: true, splay: null}`,
  );
  fleet.write(
    'm1/minion.d/jobs.conf',
    `schedule:
  early: {function: test.echo, args: [configured], days: 1}
  states: {function: state.apply, args: [failing], kwargs: {test: false}, days: 1}
  quiet: {function: test.ping, days: 1, return_job: nocache}
  typo: {function: test.pign, days: 1}
  raising: {function: test.exception, args: [oh no], days: 1}
  faulty: {function: test.ping, when: teatime}`,
  );
  await fleet.startMaster();
  await Promise.all([fleet.join('m1'), fleet.join('m2')]);
});
afterAll(() => fleet?.close());

it('runs the jobs of the config, and reports those that fail', async () => {
  const early = await returned('early');
  expect(early).toMatchObject({ fun: 'test.echo', return: 'configured', success: true, retcode: 0 });
  expect(await fleet.runner(['jobs.lookup_jid', early.jid])).toEqual({ m1: 'configured' });
  expect(await fleet.event('salt/job/nocache/ret/m1').then(plain)).toMatchObject({ schedule: 'quiet', return: true });
  expect(await returned('states')).toMatchObject({ out: 'highstate', retcode: 2, success: true });
  expect(await returned('typo')).toMatchObject({ retcode: 254, return: expect.stringContaining("mean 'test.ping'") });
  expect(await returned('raising')).toMatchObject({ success: false, return: expect.stringContaining('oh no') });
  await fleet.minions
    .get('m1')
    ?.logged("minion.d/jobs.conf:7:3: The scheduled job 'faulty' will not run: 'when' holds 'teatime'");
  const [all] = await on('m1', ['schedule.list', [], { show_all: true, return_yaml: false }]);
  expect(Object.keys(all).filter((name) => name.startsWith('__'))).toEqual(['__mine_interval']);
});

it("runs the master's runners, with their returners", async () => {
  const result = { schedule: 'tidy', fun: 'test.arg', return: { args: ['x'], kwargs: {} }, success: true };
  expect(plain(await fleet.event('__schedule_return'))).toMatchObject(result);
  expect(JSON.parse(await waitFor('the returner', () => lines('master.json')[0]))).toMatchObject(result);
});

it('follows pillar, whose jobs cannot be changed here', async () => {
  fleet.write('pillar/jobs.sls', 'schedule: {given: {function: test.true, days: 1}}');
  await fleet.salt(['m1', 'saltutil.refresh_pillar']);
  await returned('given');
  const [disabled, modified, status] = await on(
    'm1',
    ['schedule.disable_job', ['given']],
    ['schedule.modify', ['given'], { days: 2 }],
    ['schedule.job_status', ['given']],
  );
  expect([disabled.result, modified.result]).toEqual([false, false]);
  expect(Date.parse(status._next_fire_time) - Date.parse(status._last_run)).toBeCloseTo(86_400_000, -4);
  fleet.write('pillar/jobs.sls', '');
  expect(await on('m1', ['saltutil.refresh_pillar'], ['schedule.is_enabled', ['given']])).toEqual([true, {}]);
});

it('reloads schedule.conf, and refuses one without jobs', async () => {
  fleet.write('m1/minion.d/schedule.conf', 'schedule: {fresh: {function: test.true, days: 1}}');
  expect(await on('m1', ['schedule.reload'])).toMatchObject([{ result: true }]);
  await returned('fresh');
  fleet.write('m1/minion.d/schedule.conf', 'schedule:');
  expect(await on('m1', ['schedule.reload'])).toMatchObject([{ result: false }]);
  rmSync(at('m1/minion.d/schedule.conf'));
});

it('publishes via its own master only', async () => {
  const publish = async (via: string) =>
    (await fleet.salt(['m1', 'publish.publish', 'm2', 'test.ping', 'timeout=60', `via_master=${via}`])).m1;
  expect(await publish('127.0.0.1')).toEqual({ m2: true });
  expect(await publish('other')).toContain("via_master is other, but this minion's master is 127.0.0.1");
});

it('runs before its key is accepted if asked to, with schedule_returner, and says where a beacon is wrong', async () => {
  fleet.write('m3/minion.d/beacons.conf', 'beacons:\n  load: {}');
  const minion = fleet.startMinion('m3', 'brine', {
    scheduler_before_connect: true,
    beacons_before_connect: true,
    schedule_returner: 'rawfile_json',
    'rawfile_json.filename': at('m3.json'),
    schedule: { alone: { function: 'test.echo', args: ['unaccepted'], days: 1 } },
  });
  const line = await waitFor('the returner', () => lines('m3.json')[0]);
  expect(JSON.parse(line)).toMatchObject({ schedule: 'alone', return: 'unaccepted' });
  await minion.logged('minion.d/beacons.conf:2:3: Beacon load configuration invalid');
  await minion.stop();
});

it('applies the states from salt-call, and keeps their jobs through a restart', async () => {
  const apply = async (...args: string[]) => {
    const { stdout } = await fleet.saltCall('m2', ['--out=json', 'state.single', ...args]);
    const [{ result, comment }] = Object.values(JSON.parse(stdout).local) as { result: boolean; comment: string }[];
    return [result, comment];
  };
  const present = ['schedule.present', 'kept', 'function=test.echo', 'job_args=[again]', 'hours=1'];
  expect(existsSync(at('m2/minion.d'))).toBe(false);
  expect(await apply(...present)).toEqual([true, 'Adding new job kept to schedule']);
  await returned('kept', 'm2');
  expect(await apply(...present)).toEqual([true, 'Job kept in correct state']);
  expect(statSync(at('m2/minion.d/_schedule.conf')).mode & 0o777).toBe(0o600);
  await fleet.minions.get('m2')?.stop();
  expect(await apply('schedule.absent', 'kept')).toEqual([false, expect.stringContaining('pass offline=True')]);
  const since = fleet.events.length;
  await fleet.join('m2');
  expect((await returned('kept', 'm2', since)).return).toBe('again');
  expect(await apply('schedule.disabled', 'kept')).toEqual([true, 'Disabled job kept from schedule']);
  expect(lines('m2/minion.d/_schedule.conf')).toContain('    enabled: false');
});

it('refuses a job that could never run, and moves a good one with its arguments', async () => {
  const results = await on(
    'm1',
    ['schedule.add', ['bad'], { function: 'test.ping', cron: 'often' }],
    ['schedule.add', ['bad'], { function: 'test.ping', days: 1, returner: 'rawfile' }],
    ['schedule.add', ['roving'], { function: 'test.echo', job_args: ['moved'], cron: '0 0 29 2 *' }],
    ['schedule.move', ['roving', 'm2']],
    ['schedule.is_enabled', ['roving']],
  );
  expect(results).toMatchObject([
    { result: false, comment: expect.stringContaining('not a cron expression') },
    { result: false, comment: expect.stringContaining('rawfile_json') },
    { result: true },
    { result: true, minions: ['m2'] },
    {},
  ]);
  await fleet.salt(['m2', 'schedule.run_job', 'roving']);
  expect((await returned('roving', 'm2')).return).toBe('moved');
});

it('goes on without its master, and then delivers each return in order', async () => {
  const count = `echo >> ${at('beats')}; wc -l < ${at('beats')}`;
  await on('m1', [
    'schedule.add',
    ['beat'],
    { function: 'cmd.shell', job_args: [count], seconds: 1, ...toFile('m1.json') },
  ]);
  await returned('beat');
  await fleet.master?.stop();
  const before = lines('m1.json').length;
  await waitFor('three more runs', () => lines('m1.json').length >= before + 3);
  await fleet.startMaster();
  await fleet.event(/\/ret\/m1$/, (data) => Number(data.get('return')) > before + 3 && data.has('schedule'));
  const store = await openStore(fleet.masterOptions());
  const jobs = (await store.jobs()).filter(({ load }) => load.get('fun') === 'cmd.shell');
  const results = await Promise.all(jobs.slice(0, before + 3).map(({ jid }) => store.returns(jid)));
  store.close();
  expect(results.map(([{ result }]) => Number(result.get('return')))).toEqual(results.map((_, index) => index + 1));
});

it('keeps those returns when the minion is killed as well', async () => {
  await fleet.master?.stop();
  const before = lines('m1.json').length;
  await waitFor('two more runs', () => lines('m1.json').length >= before + 2);
  const last = JSON.parse(lines('m1.json')[before + 1]).return;
  await fleet.minions.get('m1')?.stop('SIGKILL');
  await fleet.startMaster();
  fleet.startMinion('m1');
  expect(await fleet.event(/\/ret\/m1$/, (data) => data.get('return') === last)).toBeDefined();
});
