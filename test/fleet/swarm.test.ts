import { spawn } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { acceptSwarm, type Report, Swarm, swarmText } from '../../scripts/swarm/swarm.ts';
import { Fleet, freePort } from '../support/fleet.ts';
import { BRINE_BIN } from '../support/paths.ts';
import { waitFor } from '../support/wait.ts';

const COUNT = 60;
const reports: Report[] = [];
let fleet: Fleet;
let swarm: Swarm;

const each = (value: (id: string) => unknown) => Object.fromEntries(swarm.ids.map((id) => [id, value(id)]));
const who = (kind: string, jid: string) =>
  reports.flatMap((report) => (report.kind === kind && 'jid' in report && report.jid === jid ? report.id : [])).sort();

beforeAll(async () => {
  fleet = await Fleet.create();
  fleet.write('pillar/top.sls', "base: {'*': [own]}");
  fleet.write('pillar/own.sls', 'me: {{ grains.id }}');
  acceptSwarm(join(fleet.masterDir, 'pki'), { count: COUNT });
  await fleet.startMaster();
  // Half of them start with a master that is not there.
  const masters = [`127.0.0.1:${fleet.retPort}`, `127.0.0.1:${await freePort()}`];
  const config = { recon_default: 200 };
  swarm = new Swarm({ masters, count: COUNT, config, reportsJobs: true, onReport: (report) => reports.push(report) });
  await swarm.allReady();
});

afterAll(async () => {
  await swarm.stop();
  await fleet.close();
});

test('each minion has its own key, pillar and start event', async () => {
  for (const id of swarm.ids) await fleet.event(`salt/minion/${id}/start`);
  const keys = fleet.events.filter(({ tag }) => tag === 'salt/auth').map(({ data }) => data.get('pub'));
  expect(new Set(keys).size).toBe(COUNT);
  expect(await fleet.salt(['*', 'pillar.items'])).toEqual(each((me) => ({ me })));
});

test('a return of 5 KB from each is gathered and stored', async () => {
  const texts = each((id) => swarmText(id, 5000));
  expect(await fleet.salt(['*', 'swarm.text', '5000'])).toEqual(texts);
  const job = await fleet.event(/\/new$/, (data) => data.get('fun') === 'swarm.text');
  expect(await fleet.runner(['jobs.lookup_jid', job.get('jid') as string])).toEqual(texts);
});

test('returns that fall due while the master is down arrive after its restart', async () => {
  const jid = /\d{20}/.exec((await fleet.run('salt', ['--async', '*', 'test.sleep', '1'])).stdout)?.[0] as string;
  await waitFor('the job to start', () => who('ran', jid).length === COUNT);
  await fleet.master?.stop('SIGKILL');
  await fleet.startMaster();
  await waitFor('the returns', () => who('acknowledged', jid).length === COUNT);
  expect(who('ran', jid)).toEqual(swarm.ids);
  expect(await fleet.runner(['jobs.lookup_jid', jid])).toEqual(each(() => true));
});

test('a master that is short of open files says so, and still hears from every minion', async () => {
  await fleet.master?.stop();
  // Room for 80 connections, where the minions would keep 120.
  const limited = ['-c', 'ulimit -n 160; exec "$0" -c "$1"', join(BRINE_BIN, 'salt-master'), fleet.masterDir];
  const master = spawn('sh', limited, { stdio: ['ignore', 'ignore', 'pipe'] });
  onTestFinished(() => void master.kill('SIGKILL'));
  let log = '';
  master.stderr.on('data', (text) => (log += text));
  await waitFor('the master to hang up', () => log.includes('Closing idle connections'));
  await swarm.allReady();
  await fleet.answering(swarm.ids);
  expect(log).toContain('60 minions are accepted, and take two connections each, but the master may have only 160');
  expect(log).not.toContain('EMFILE');
});

test('pillar is not compiled for minions that have given up waiting', async () => {
  const own = await Fleet.create({ worker_threads: 1 });
  onTestFinished(() => own.close());
  const hold = `echo >> ${own.root}/compiled; until [ -e ${own.root}/go ]; do sleep 0.1; done`;
  own.write('pillar/top.sls', "base: {'*': [slow]}");
  own.write('pillar/slow.sls', `{% do salt['cmd.shell']('${hold}') %}`);
  acceptSwarm(join(own.masterDir, 'pki'), { count: 6 });
  await own.startMaster();
  const masters = [`127.0.0.1:${own.retPort}`];
  const lost = new Set<string>();
  const config = { request_channel_timeout: 1, request_channel_tries: 1, recon_default: 600_000, recon_max: 600_000 };
  const hasty = new Swarm({ masters, count: 5, config, onReport: ({ id }) => lost.add(id) });
  await waitFor('five to give up', () => lost.size === 5).finally(() => hasty.stop());
  const patient = new Swarm({ masters, count: 1, first: 5 });
  onTestFinished(() => patient.stop());
  await own.event('salt/auth', (data) => data.get('id') === patient.ids[0]);
  own.write('go', '');
  await patient.allReady();
  // The one that had begun, and the one that is wanted.
  expect(readFileSync(join(own.root, 'compiled'), 'utf8')).toBe('\n\n');
});
