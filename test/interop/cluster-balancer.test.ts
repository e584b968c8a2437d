import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { readTextIfExists } from '@brine/host';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { TestCluster } from '../support/cluster.ts';
import { type Flavour, type Fleet, freePort } from '../support/fleet.ts';
import { ROOT } from '../support/paths.ts';
import { installed, Server, startPostgres } from '../support/servers.ts';
import { waitFor } from '../support/wait.ts';

const MINIONS: Record<string, Flavour> = { new: '3008', old: '3006', own: 'brine' };
const IDS = Object.keys(MINIONS);
const each = (value: (id: string) => unknown) => Object.fromEntries(IDS.map((id) => [id, value(id)]));
let db: Awaited<ReturnType<typeof startPostgres>>;
let cluster: TestCluster;
let balancer: Server;
let [a, b, c] = [] as unknown as [Fleet, Fleet, Fleet];

/** The manual's config, with this test's addresses. */
function balancerConfig(publishPort: number, retPort: number) {
  const manual = /```haproxy\n(.*?)```/s.exec(readFileSync(join(ROOT, 'docs/scaling.md'), 'utf8'))?.[1] ?? '';
  const memberAt = (digit: string) => cluster.members[Number(digit) - 1] as Fleet;
  return manual
    .replace('bind :4505', `bind 127.0.0.1:${publishPort}`)
    .replace('bind :4506', `bind 127.0.0.1:${retPort}`)
    .replace(/10\.0\.0\.(\d):4505/g, (_, digit) => `127.0.0.1:${memberAt(digit).publishPort}`)
    .replace(/10\.0\.0\.(\d):4506/g, (_, digit) => `127.0.0.1:${memberAt(digit).retPort}`)
    .replace(/maxconn \d+/, 'maxconn 100');
}

beforeAll(async () => {
  db = await startPostgres();
  cluster = new TestCluster({ store_url: db.url });
  a = await cluster.start('a');
  [b, c] = await Promise.all([cluster.start('b'), cluster.start('c')]);
  a.write('pillar/top.sls', "base:\n  '*': [who]\n");
  a.write('pillar/who.sls', 'who: {{ grains.id }}\n');
  a.write('states/note.txt', 'from the tree\n');
  balancer = await Server.create();
  const publish_port = await freePort();
  const config = join(balancer.folder, 'haproxy.cfg');
  writeFileSync(config, balancerConfig(publish_port, balancer.port));
  await balancer.start(installed('/usr/sbin/haproxy', 'haproxy'), ['-db', '-f', config], async () => {
    const socket = connect(balancer.port, '127.0.0.1');
    return once(socket, 'connect').finally(() => socket.destroy());
  });
  await Promise.all(IDS.map((id) => c.join(id, MINIONS[id], { master_port: balancer.port, publish_port })));
  await c.answering(IDS);
});

afterAll(async () => {
  await cluster?.close();
  await balancer?.close();
  await db?.close();
});

/** Each run adds a line to a file of the minion's own. */
async function runOnce(member: Fleet, word: string) {
  const command = `echo ${word} >> ${c.root}/{{ grains.id }}.log; echo {{ pillar.who }}`;
  expect(await member.salt(['-t', '60', '*', 'cmd.run', command, 'template=jinja'])).toEqual(each((id) => id));
}

const logs = () => each((id) => readFileSync(join(c.root, `${id}.log`), 'utf8'));

it('serves jobs, pillar and files, with each connection on another master', async () => {
  await runOnce(a, 'a');
  await runOnce(b, 'b');
  expect(await c.salt(['-t', '60', '*', 'cp.get_file_str', 'salt://note.txt'])).toEqual(each(() => 'from the tree\n'));
  await waitFor('all to be present', async () => String(await a.runner(['manage.present'])) === String(IDS));
  expect(logs()).toEqual(each(() => 'a\nb\n'));
});

it('follows a new key for publications', async () => {
  await a.runner(['saltutil.wheel', 'key.gen_accept', 'spare']);
  expect((await b.run('salt-key', ['-y', '-d', 'spare'])).status).toBe(0);
  await runOnce(c, 'rotated');
});

it('takes the results that come while the database restarts', async () => {
  const [started, go] = ['started', 'go'].map((name) => join(c.root, name));
  const script = `echo >> ${started}; until [ -e ${go} ]; do sleep 0.1; done; echo >> ${started}; echo done`;
  const steps = (count: number) => () => readTextIfExists(started as string)?.length === count * IDS.length;
  const answers = a.salt(['-t', '60', '*', 'cmd.run', script]);
  await waitFor('the job to start', steps(1));
  await db.stop();
  c.write('go', '');
  await waitFor('the job to end', steps(2));
  expect((await b.run('salt', ['*', 'test.ping'])).stderr).toContain('Cannot use the store');
  await db.start();
  expect(await answers).toEqual(each(() => 'done'));
});

it('moves the minions of killed masters to the last one', async () => {
  const [{ held }] = await db.query("SELECT sum(minions)::int AS held FROM brine_test.cluster_members WHERE id <> 'c'");
  expect(held).toBeGreaterThan(0);
  await Promise.all([a, b].map(({ master }) => master?.stop('SIGKILL')));
  await c.answering(IDS);
  await runOnce(c, 'alone');
  // Other tests wait for `cluster_timeout` itself.
  await db.query("UPDATE brine_test.cluster_members SET seen_at = seen_at - 60000 WHERE id = 'a'");
  await c.event('brine/cluster/down', (data) => data.get('id') === 'a');
  expect((await c.run('salt-run', ['cluster.forget', 'c'])).status).not.toBe(0);
  expect(await c.runner(['cluster.forget', 'a'])).toBe(true);
  expect(await db.query('SELECT id FROM brine_test.cluster_members ORDER BY id')).toEqual([{ id: 'b' }, { id: 'c' }]);
  expect(logs()).toEqual(each(() => 'a\nb\nrotated\nalone\n'));
  for (const { stderr } of c.minions.values()) expect(stderr).not.toMatch(/invalid serial|it is a repeat/);
});
