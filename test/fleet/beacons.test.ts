import { execFileSync } from 'node:child_process';
import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { processTree } from '@brine/host';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { Fleet } from '../support/fleet.ts';
import { waitFor } from '../support/wait.ts';

let fleet: Fleet;
const call = async (...words: string[]) => (await fleet.salt(['-t', '40', 'web', ...words])).web;
const count = (name: string) => fleet.events.filter(({ tag }) => tag.startsWith(`salt/beacon/web/${name}/`)).length;
const heard = (name: string, times = 1, before = count(name)) =>
  waitFor(`the beacon ${name}`, () => count(name) >= before + times);

beforeAll(async () => {
  fleet = await Fleet.create({ auto_accept: true });
  fleet.write('pillar/top.sls', "base:\n  '*': [watch]\n");
  fleet.write('pillar/watch.sls', 'beacons: {swapusage: [percent: 0]}\n');
  await fleet.startMaster();
  const beacons = {
    memusage: [{ percent: '0%' }],
    diskusage: [{ '/': 0 }],
    ps: [{ processes: { nonesuch: 'stopped' } }],
    inotify: [{ files: { [fleet.write('watched', '')]: { mask: ['modify'] } } }, { disable_during_state_run: true }],
  };
  await fleet.join('web', 'brine', { loop_interval: 0.2, beacons });
});
afterAll(() => fleet?.close());

it("runs the config's and pillar's beacons together, the cheap ones without a worker", async () => {
  await Promise.all(['memusage', 'diskusage', 'ps', 'swapusage'].map((name) => heard(name)));
  expect(processTree(fleet.minions.get('web')?.child.pid as number)).toHaveLength(1);
});

it('follows a refresh of pillar, but not one that fails', async () => {
  fleet.write('pillar/watch.sls', '{{ broken');
  await call('saltutil.refresh_pillar');
  await heard('swapusage', 2);
  fleet.write('pillar/watch.sls', 'beacons: {busy: [beacon_module: load, averages: {1m: [9000, 9999]}]}\n');
  await call('saltutil.refresh_pillar');
  await heard('busy');
  const before = count('swapusage');
  await heard('busy', 3);
  expect(count('swapusage')).toBe(before);
  expect(await call('beacons.delete', 'busy')).toEqual({
    comment: 'Cannot delete beacon item busy, it is configured in pillar.',
    result: false,
  });
});

it('is deaf to what a state run changes, however short the run', async () => {
  const path = join(fleet.root, 'watched');
  await call('state.single', 'cmd.run', `echo by state >> ${path}`);
  await heard('memusage', 4);
  expect([readFileSync(path, 'utf8'), count('inotify')]).toEqual(['by state\n', 0]);
  appendFileSync(path, 'by hand\n');
  expect((await fleet.event(`salt/beacon/web/inotify/${path}`)).get('change')).toBe('IN_MODIFY');
});

it('reports a beacon that hangs, which delays neither jobs nor other beacons', async () => {
  const pipe = join(fleet.root, 'pipe');
  execFileSync('mkfifo', [pipe]);
  await call('beacons.add', 'cert_info', `[{files: [${pipe}]}]`);
  await fleet.event('salt/minion/web/beacon/cert_info/slow');
  await call('beacons.add', 'status', '[{loadavg: [all]}]');
  await Promise.all([heard('status', 2), heard('memusage', 2)]);
  expect(await call('beacons.delete', 'status')).toMatchObject({ result: true });
  expect(await call('beacons.delete', 'cert_info')).toMatchObject({ result: true });
});

it('delivers what was found while the master was down', async () => {
  const log = fleet.write('app.log', '');
  await call('beacons.add', 'log', `[{file: ${log}}, {tags: {any: {regex: .}}}]`);
  await waitFor('the log to be followed', () => {
    appendFileSync(log, 'ready?\n');
    return count('log');
  });
  await fleet.master?.stop('SIGKILL');
  appendFileSync(log, 'during the outage\n');
  await fleet.minions.get('web')?.logged('Cannot send beacon events yet');
  // The minion waits until this test listens to the new master.
  fleet.minions.get('web')?.child.kill('SIGSTOP');
  await fleet.startMaster();
  fleet.minions.get('web')?.child.kill('SIGCONT');
  await fleet.event('salt/beacon/web/log/any', (data) => data.get('raw') === 'during the outage');
});

it('saves a beacon from a state, but not in a dry run, and runs it after a restart', async () => {
  await fleet.answering(['web']);
  const saved = join(fleet.root, 'web/minion.d/beacons.conf');
  const words = ['state.single', 'beacon.present', 'kept', 'beacon_module=memusage', 'percent=0', 'save=True'];
  expect(Object.values(await call(...words, 'test=True'))).toMatchObject([{ result: null }]);
  expect([existsSync(saved), count('kept')]).toEqual([false, 0]);
  expect(Object.values(await call(...words))).toMatchObject([{ result: true }]);
  expect((await fleet.minions.get('web')?.stop())?.status).toBe(0);
  await fleet.join('web');
  await heard('kept');
});
