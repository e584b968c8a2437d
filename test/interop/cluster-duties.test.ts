import { join } from 'node:path';
import { readTextIfExists } from '@brine/host';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { TestCluster } from '../support/cluster.ts';
import { type Fleet, freePort } from '../support/fleet.ts';
import { askMaster } from '../support/health.ts';
import { fire } from '../support/reactor.ts';
import { startRelay } from '../support/relay.ts';
import { POSTGRES_PASSWORD, startPostgres } from '../support/servers.ts';
import { waitFor } from '../support/wait.ts';

// These tests follow on from one another. The minion is on `two`, which reaches the database through a relay.

let database: Awaited<ReturnType<typeof startPostgres>>;
let relay: Awaited<ReturnType<typeof startRelay>>;
let cluster: TestCluster;
let one: Fleet;
let two: Fleet;
let metricsPort: number;

const path = (name: string) => join(one.root, name);
const lines = (name: string) => readTextIfExists(path(name))?.trim().split('\n') ?? [];
const awaitLines = (name: string, count: number) =>
  waitFor(`${count} lines in ${name}`, () => lines(name).length >= count);
const returned = (tag: string) => lines('events.jsonl').filter((line) => JSON.parse(line).tag === tag);
const masters = (member: Fleet) => askMaster(member, 'health.masters');
const alertsOn = async (member: Fleet) =>
  (await askMaster(member, 'health.overview')).alerts.map(
    ({ name, master }: Record<string, string>) => `${name} ${master}`,
  );
const scrape = async (route = 'metrics') => (await fetch(`http://127.0.0.1:${metricsPort}/${route}`)).text();
const hasAllDuties = (member: Fleet, id: string) =>
  waitFor(`${id} to have every duty`, async () => (await masters(member))[id]?.duties.length === 5);

beforeAll(async () => {
  database = await startPostgres();
  [relay, metricsPort] = [await startRelay(database.settings.port), await freePort()];
  cluster = new TestCluster({ store_url: database.url });
  const { root } = await cluster.configure('one');
  const config = {
    auto_accept: true,
    cluster_timeout: 5,
    pillar_opts: true,
    health: { check_interval: 0.5, alerts: { low_disk: false, returner_loss: false } },
    reactor: [
      { 'test/job': 'salt://job.sls' },
      { 'test/slow': ['salt://job.sls', 'salt://slow.sls'] },
      { 'brine/alert/store_failing/firing': 'salt://page.sls' },
    ],
    schedule: { hourly: { function: 'salt.cmd', args: ['file.append', join(root, 'hourly'), 'ran'], hours: 1 } },
    event_return: 'rawfile_json',
    event_return_whitelist: ['test/*', 'brine/alert/masters_down/*'],
    'rawfile_json.filename': join(root, 'events.jsonl'),
  };
  one = cluster.members[0];
  const onMaster = (command: string) =>
    `do:\n  runner.salt.cmd:\n    - arg: [cmd.run, "${command}"]\n    - kwarg: {python_shell: True}\n`;
  one.write(
    'states/job.sls',
    `job:\n  local.file.append:\n    - tgt: web\n    - arg: [${path('jobs')}, "n{{ data.n }}"]\n`,
  );
  one.write(
    'states/slow.sls',
    onMaster(
      `echo start >> ${path('slow')}; until [ -e ${path('gate')} ]; do sleep 0.1; done; echo end >> ${path('slow')}`,
    ),
  );
  one.write('states/page.sls', onMaster(`echo {{ data.master }} >> ${path('pages')}`));
  one.write('jobs', '');
  one.write('hourly', '');
  one.configureMaster({ id: 'one', cluster_id: 'test', store_url: database.url, ...config });
  await one.startMaster();
  await hasAllDuties(one, 'one');
  two = await cluster.start('two', {
    ...config,
    store_url: database.url.replace(/:\d+\//, `:${relay.port}/`),
    metrics: { enabled: true, exporter: 'prometheus', prometheus: { host: '127.0.0.1', port: metricsPort } },
  });
  await two.join('web');
});

afterAll(async () => {
  await cluster.close();
  relay.close();
  await database.close();
});

it("answers and returns each member's events once", async () => {
  await fire(one, 'test/job', { n: 1 });
  await fire(two, 'test/job', { n: 2 });
  await awaitLines('jobs', 2);
  await waitFor('the returner', () => returned('test/job').length >= 2);
  await waitFor('the schedule', () => lines('hourly')[0] === 'ran');
  expect([await askMaster(one, 'reactor.leader'), await askMaster(two, 'reactor.leader')]).toEqual([true, false]);
});

it('shows every member on every member, and the password nowhere', async () => {
  await waitFor('the heartbeat', async () => (await masters(one)).two?.minions === 1);
  const { stdout, status } = await two.run('salt-run', ['health.check']);
  expect([status, stdout.split('\n').slice(2, 4)]).toEqual([
    0,
    ['Master one: OK; minions: 0; duties: health, pruning, reactor, returners, schedule', 'Master two: OK; minions: 1'],
  ]);
  expect(await scrape()).toContain('brine_master_duty{master="one",duty="reactor"} 1');
  const pillar = await two.salt(['web', 'pillar.items']);
  expect(JSON.stringify(pillar)).not.toContain(POSTGRES_PASSWORD);
  expect(two.masterOptions().get('store_url')).toContain('salt:***@');
});

it("raises one alert for a state that fails on another member's minion, and ends it", async () => {
  const apply = () => two.run('salt', ['web', 'state.single', 'file.exists', path('needed')]);
  await apply();
  await waitFor('the alert', async () => (await alertsOn(two)).join() === 'states_failing null');
  expect((await askMaster(one, 'health.minions')).web).toMatchObject({ up: true, failing: 1 });
  one.write('needed', '');
  await apply();
  expect((await two.event('brine/alert/states_failing/resolved')).get('master')).toBe('one');
  expect(two.events.filter(({ tag }) => tag === 'brine/alert/states_failing/firing')).toHaveLength(1);
});

it('takes up what a dead master left, and repeats only the reaction that it was running', async () => {
  await fire(two, 'test/slow', { n: 3 });
  await Promise.all([awaitLines('slow', 1), awaitLines('jobs', 3)]);
  await fire(two, 'test/job', { n: 4 });
  await awaitLines('jobs', 4);
  const behind =
    "SELECT FROM brine_test.log JOIN brine_test.log_cursors c ON log.seq > c.seq AND follower <> 'reactor'";
  await waitFor('the cursor', async () => (await database.query(behind)).length === 0);
  await one.master?.stop('SIGKILL');
  await fire(two, 'test/job', { n: 5 });
  await Promise.all([awaitLines('slow', 2), awaitLines('jobs', 5)]);
  await waitFor('the alert', () => returned('brine/alert/masters_down/firing').length);
  expect([(await masters(two)).one.status, await alertsOn(two)]).toEqual(['down', ['masters_down null']]);
});

it('says so when it is cut off, refuses jobs, and recovers with its duties and a result that waited', async () => {
  const wait = `until [ -e ${path('pages')} ]; do sleep 0.1; done; echo kept`;
  const jid = /\d{20}/.exec(
    (await two.run('salt', ['--async', 'web', 'cmd.run', `echo >> ${path('began')}; ${wait}`])).stdout,
  )?.[0];
  await awaitLines('began', 1);
  relay.cut();
  await awaitLines('pages', 1);
  expect([lines('pages'), await alertsOn(two)]).toEqual([['two'], ['masters_down null', 'store_failing two']]);
  expect([await scrape(), await scrape('readyz')]).toEqual([
    expect.stringContaining('brine_store_up 0'),
    expect.not.stringMatching(/^ready/),
  ]);
  const refused = await two.run('salt', ['web', 'test.ping']);
  expect([refused.status !== 0, refused.stdout + refused.stderr]).toEqual([
    true,
    expect.stringContaining('Cannot use the store'),
  ]);
  await fire(two, 'test/held');
  relay.mend();
  await waitFor('the event that was held', () => returned('test/held').length);
  await two.event('brine/alert/store_failing/resolved');
  const stored = `SELECT FROM brine_test.returns WHERE jid = '${jid}'`;
  await waitFor('the result', async () => (await database.query(stored)).length);
  expect(await two.runner(['jobs.lookup_jid', `${jid}`])).toEqual({ web: 'kept' });
  one.write('gate', '');
  await awaitLines('slow', 3);
  expect(two.master?.stderr).not.toContain(POSTGRES_PASSWORD);
});

it('waits for a database that goes down during its start, and whose restart moves no duty', async () => {
  let starting: Promise<unknown> | undefined;
  // By then it has entered itself as a member.
  await database.stall('brine_test.minion_keys', 'SELECT id FROM minion_keys', () => (starting = one.startMaster()));
  await database.stop();
  await one.master?.logged('Cannot use the store');
  await one.master?.logged('Cannot open the store');
  expect(one.master?.stderr).toContain('The master waits for it');
  await database.start();
  await starting;
  await waitFor('the alert to end', () => returned('brine/alert/masters_down/resolved').length);
  expect(returned('brine/alert/masters_down/firing')).toHaveLength(1);
  await waitFor('the minion', async () => 'web' in (await askMaster(one, 'presence.connected')));
  await fire(one, 'test/job', { n: 6 });
  await awaitLines('jobs', 6);
  expect((await masters(one)).two.duties).toHaveLength(5);
});

it('loses its duties while it is cut off, and is handed them by a master that stops', async () => {
  relay.cut();
  await hasAllDuties(one, 'one');
  await fire(one, 'test/meanwhile');
  await waitFor('the returner', () => returned('test/meanwhile').length);
  relay.mend();
  await two.master?.logged("Another master has taken over the duty 'reactor'");
  await waitFor('its return', async () => (await masters(one)).two.status !== 'down');
  expect((await one.master?.stop())?.status).toBe(0);
  expect(await database.query("SELECT name FROM brine_test.leases WHERE member = 'one'")).toEqual([]);
  await hasAllDuties(two, 'two');
  const notes = "SELECT FROM brine_test.documents WHERE kind = 'reactor/progress'";
  await waitFor('the notes to go', async () => (await database.query(notes)).length === 0);
});

it('has done everything once', () => {
  expect(lines('jobs').sort()).toEqual(['n1', 'n2', 'n3', 'n4', 'n5', 'n6']);
  expect([lines('slow'), lines('hourly')]).toEqual([['start', 'start', 'end'], ['ran']]);
  expect(['job', 'held', 'meanwhile'].map((tag) => returned(`test/${tag}`).length)).toEqual([5, 1, 1]);
});
