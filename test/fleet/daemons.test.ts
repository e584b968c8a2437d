import { chmodSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { fingerprint } from '@brine/crypto';
import { processStatus } from '@brine/host';
import type { Fields } from '@brine/values';
import { expect, it, onTestFinished } from 'vitest';
import { Fleet, type Ran } from '../support/fleet.ts';
import { waitFor } from '../support/wait.ts';
import { WirePeer } from '../support/wire-peer.ts';

async function newFleet(config: Fields = {}) {
  const fleet = await Fleet.create(config);
  onTestFinished(() => fleet.close());
  return fleet;
}

function expectOneLine({ status, stdout, stderr }: Ran, exit: number, text: string | RegExp) {
  expect(stderr).toMatch(text);
  expect([status, stdout, stderr.trimEnd().split('\n').length]).toEqual([exit, '', 1]);
}

it('names the file and line of bad config', async () => {
  const fleet = await newFleet();
  fleet.write('master/master.d/bad.conf', '# ports\npublish_port: [4505\n');
  expectOneLine(await fleet.run('salt-master', []), 1, /bad\.conf:\d+:\d+: /);
  fleet.configureMinion('m1');
  fleet.write('m1/minion.d/bad.conf', '\nmaster_port: many\n');
  expectOneLine(await fleet.startMinion('m1').ended, 1, /bad\.conf:2:\d+: .*master_port/);
});

it('names a taken port, in the foreground and with -d, and leaves its owner working', async () => {
  const fleet = await newFleet({ auto_accept: true });
  await fleet.startMaster();
  await fleet.join('m1');
  expectOneLine(await fleet.run('salt-master', []), 1, 'already running');
  for (const flags of [[], ['-d']]) {
    const ran = await fleet.run('salt-master', [...flags, '--pid-file', join(fleet.root, 'second.pid')]);
    expectOneLine(ran, 1, `127.0.0.1:${fleet.publishPort} (publish_port): the address is in use`);
  }
  expect(await fleet.salt(['m1', 'test.ping'])).toEqual({ m1: true });
});

it('says that the master is unreachable, and joins it when it comes', async () => {
  const fleet = await newFleet({ auto_accept: true });
  const unreachable = `Cannot reach the master at 127.0.0.1:${fleet.retPort}`;
  const minion = fleet.startMinion('m1');
  await minion.logged(unreachable);
  expectOneLine(await fleet.saltCall('m1', ['test.ping']), 1, unreachable);
  expectOneLine(await fleet.startMinion('m2', 'brine', { master_tries: 1 }).ended, 1, unreachable);
  expectOneLine(await fleet.run('salt', ['*', 'test.ping']), 1, /master/);
  expectOneLine(await fleet.run('salt-run', ['manage.up']), 1, /master/);
  await fleet.startMaster();
  await fleet.answering(['m1']);
  expect(minion.stderr.split(unreachable)).toHaveLength(2);
});

it('says that it waits for salt-key, and stops with 77 when rejected', async () => {
  const fleet = await newFleet();
  await fleet.startMaster();
  const minion = fleet.startMinion('m1');
  await minion.logged('salt-key -a m1');
  expectOneLine(await fleet.saltCall('m1', ['test.ping']), 2, 'salt-key -a m1');
  await fleet.run('salt-key', ['-y', '-r', 'm1']);
  expect(await minion.ended).toMatchObject({ status: 77, stderr: expect.stringContaining('has rejected this key') });
});

it('refuses a master whose key has changed, or is not master_finger', async () => {
  const fleet = await newFleet({ auto_accept: true });
  await fleet.startMaster();
  const master_finger = fingerprint(readFileSync(join(fleet.masterDir, 'pki/master.pub'), 'utf8'));
  await (await fleet.join('m1', 'brine', { master_finger })).stop();
  await fleet.master?.stop();
  rmSync(join(fleet.masterDir, 'pki'), { recursive: true });
  await fleet.startMaster();
  expectOneLine(await fleet.startMinion('m1').ended, 1, /key of the master .* has changed.*minion_master\.pub/);
  expectOneLine(await fleet.startMinion('m2', 'brine', { master_finger }).ended, 1, 'but master_finger is');
  expect(existsSync(join(fleet.root, 'm2/pki/minion_master.pub'))).toBe(false);
});

it('replaces every key with manage.key_regen, without restarting the minion', async () => {
  const fleet = await newFleet();
  await fleet.startMaster();
  await fleet.join('m1');
  const keys = () =>
    ['master/pki/master.pub', 'master/pki/minions/m1'].map((path) => readFileSync(join(fleet.root, path), 'utf8'));
  const before = keys();
  expect(await fleet.runner(['manage.key_regen'])).toMatch(/^All keys are deleted[^\n]*$/);
  await fleet.master?.stop();
  await fleet.startMaster();
  await waitFor('the new key', () => existsSync(join(fleet.root, 'master/pki/minions_pre/m1')));
  await fleet.run('salt-key', ['-y', '-A']);
  await fleet.answering(['m1']);
  expect(keys().filter((key) => before.includes(key))).toEqual([]);
});

it('goes to the background with a pid file and a log file, and stops on SIGTERM', async () => {
  const fleet = await newFleet({ pidfile: '/master.pid', log_file: '/master.log' });
  expect(await fleet.run('salt-master', ['-d', '-l', 'info'])).toEqual({ status: 0, stdout: '', stderr: '' });
  const pid = Number(readFileSync(join(fleet.masterDir, 'master.pid'), 'utf8'));
  process.kill(pid, 'SIGTERM');
  await waitFor('the master to stop', () => !processStatus(pid));
  expect(readFileSync(join(fleet.masterDir, 'master.log'), 'utf8')).toMatch(
    /The master is ready\n.*Stopping on SIGTERM/,
  );
  expect(['master.pid', 'sock/master_event_pub.ipc'].filter((name) => existsSync(join(fleet.masterDir, name)))).toEqual(
    [],
  );
});

it('signs keys by file, pre-approval and grain, and refuses version 2 by default', async () => {
  const fleet = await newFleet();
  const file = (name: string, text: string) => fleet.write(`master/auto/${name}`, text);
  const files = { autosign_file: file('sign', '# ids\nweb*\ndb\\d+\n'), autoreject_file: file('reject', 'web9\n') };
  file('grains/uuid', 'abc\n');
  fleet.write('master/pki/minions_autosign/guest', '');
  for (const path of ['sign', 'reject', 'grains/uuid']) chmodSync(join(fleet.masterDir, 'auto', path), 0o644);
  fleet.configureMaster({ ...files, autosign_grains_dir: join(fleet.masterDir, 'auto/grains') });
  await fleet.startMaster();
  const peer = new WirePeer(fleet, 'web1');
  const verdicts: Record<string, unknown> = {};
  for (const id of ['web1', 'db12', 'db1x', 'web9', 'guest']) verdicts[id] = await peer.signIn({ id });
  for (const uuid of ['abc', 'xyz']) verdicts[uuid] = await peer.signIn({ id: uuid, autosign_grains: { uuid } });
  const accepted = 'accepted';
  expect(verdicts).toEqual({
    web1: accepted,
    db12: accepted,
    db1x: true,
    web9: false,
    guest: accepted,
    abc: accepted,
    xyz: true,
  });
  chmodSync(files.autosign_file, 0o666);
  expect([await peer.signIn({ id: 'web2' }), await peer.signIn({}, 2)]).toEqual([true, 'bad load']);
});

it('filters publications by topic under zmq_filtering', async () => {
  const fleet = await newFleet({ auto_accept: true, zmq_filtering: true });
  await fleet.startMaster();
  await Promise.all(['m1', 'm2'].map((id) => fleet.join(id, 'brine', { zmq_filtering: true })));
  expect(await fleet.salt(['m2', 'test.ping'])).toEqual({ m2: true });
  expect(await fleet.salt(['-G', 'kernel:Linux', 'test.ping'])).toEqual({ m1: true, m2: true });
});
