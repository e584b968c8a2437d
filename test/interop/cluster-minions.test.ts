import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { TestCluster } from '../support/cluster.ts';
import type { Fleet } from '../support/fleet.ts';
import { startPostgres } from '../support/servers.ts';
import { addressOf } from '../support/several-masters.ts';
import { waitFor } from '../support/wait.ts';

// Minions with a list of a cluster's members: `all` listens to each, and `one` to one at a time.
const IDS = ['all', 'one'];
let database: Awaited<ReturnType<typeof startPostgres>>;
let cluster: TestCluster;
let a: Fleet;
let b: Fleet;
const count = (wanted: string) => b.events.filter(({ tag }) => tag === wanted).length;

/** Starts a job that notes each run, and waits until its gate is written. Gives its jid. */
async function startGated(master: Fleet, gate: string) {
  const script = `echo >> ${a.root}/${gate}.{{ grains.id }}; until [ -e ${a.root}/${gate} ]; do sleep 0.05; done`;
  const { stdout } = await master.run('salt', ['--async', '*', 'cmd.run', script, 'template=jinja']);
  await waitFor('the job', () => IDS.every((id) => existsSync(join(a.root, `${gate}.${id}`))));
  return /\d{20}/.exec(stdout)?.[0];
}

async function expectOneRunEach(gate: string, jid: string | undefined) {
  for (const id of IDS) {
    expect((await b.event(`salt/job/${jid}/ret/${id}`)).get('retcode')).toBe(0);
    expect(readFileSync(join(a.root, `${gate}.${id}`), 'utf8')).toBe('\n');
  }
}

beforeAll(async () => {
  database = await startPostgres();
  cluster = new TestCluster({ store_url: database.url, auto_accept: true });
  a = await cluster.start('a');
  b = await cluster.start('b');
  const master = [a, b].map(addressOf);
  a.startMinion('all', 'brine', { master });
  a.startMinion('one', 'brine', { master, master_type: 'failover' });
  for (const id of IDS) await b.event(`salt/minion/${id}/start`);
});
afterAll(async () => {
  await cluster.close();
  await database.close();
});

it('tells the cluster of an event once', async () => {
  await b.salt(['*', 'event.send', 'news']);
  await a.saltCall('all', ['event.send', 'news']);
  await b.salt(['*', 'test.ping']);
  expect(count('news')).toBe(3);
});

it('delivers to another member when one falls silent, and does not start anew there', async () => {
  const jid = await startGated(a, 'silent');
  a.master?.child.kill('SIGSTOP');
  a.write('silent', '');
  await expectOneRunEach('silent', jid);
  await b.answering(IDS);
  a.master?.child.kill('SIGCONT');
  expect(IDS.map((id) => count(`salt/minion/${id}/start`))).toEqual([1, 1]);
});

it("delivers a dead member's job after a restart", async () => {
  await b.master?.stop();
  await a.answering(IDS);
  const jid = await startGated(a, 'dead');
  for (const minion of a.minions.values()) minion.child.kill('SIGKILL');
  await a.master?.stop('SIGKILL');
  a.write('dead', '');
  await b.startMaster();
  for (const id of IDS) a.startMinion(id);
  await expectOneRunEach('dead', jid);
});
