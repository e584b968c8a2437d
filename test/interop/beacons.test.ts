import { spawn } from 'node:child_process';
import { appendFileSync, chmodSync, cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { processStatus } from '@brine/host';
import { Dict, dumpJson, str, typeName, type Value } from '@brine/values';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { replayPolls } from '../support/beacon-cases.ts';
import { Fleet } from '../support/fleet.ts';
import { ROOT } from '../support/paths.ts';
import { startPostgres } from '../support/servers.ts';
import { waitFor } from '../support/wait.ts';

// Brine's master, with PostgreSQL, has a minion of each kind. Salt's master has one of Brine's.

const [OURS, REAL] = ['ours', 'real'];
const reactor = [{ 'salt/beacon/*/shop/': ['salt://reactor/heal.sls'] }];
let postgres: Awaited<ReturnType<typeof startPostgres>>;
let fleet: Fleet;
let saltFleet: Fleet;

beforeAll(async () => {
  postgres = await startPostgres();
  const returner = { event_return: 'pgjsonb', 'returner.pgjsonb': postgres.settings };
  fleet = await Fleet.create({ reactor, auto_accept: true, ...returner });
  saltFleet = await Fleet.create({ reactor, auto_accept: true });
  for (const { root } of [fleet, saltFleet]) {
    cpSync(join(ROOT, 'examples/fleet/states'), join(root, 'states'), { recursive: true });
  }
  const beacons = {
    memusage: [{ percent: '0%' }],
    swapusage: [{ percent: 0 }],
    diskusage: [{ '/': '0%' }, { interval: 2 }],
    network_info: [{ interfaces: { lo: { type: 'greater', bytes_sent: 0 } } }],
    load: [{ averages: { '1m': [9000, 9999], '5m': [0, 1], '15m': [0, 1] } }],
    ps: [{ processes: { postgres: 'running' } }],
    status: [{ interval: 2 }],
    inotify: [{ files: { [fleet.write('app.log', 'old\n')]: { mask: ['modify'] } } }],
    log: [{ file: join(fleet.root, 'app.log') }, { tags: { 'app/error': { regex: 'error' } } }],
  };
  await Promise.all([
    fleet
      .startMaster()
      .then(() => Promise.all([fleet.join(OURS, 'brine', { beacons }), fleet.join(REAL, '3008', { beacons })])),
    saltFleet.startMaster('3008').then(() => saltFleet.join(OURS)),
  ]);
  await Promise.all([fleet.answering([OURS, REAL]), saltFleet.answering([OURS])]);
});
afterAll(() => Promise.all([fleet?.close(), saltFleet?.close(), postgres?.close()]));

it("gives Salt's events: cert_info", () => replayPolls('cert_info'));

/** Keys in their order, and the type of everything else. */
function shapeOf(value: Value): unknown {
  return value instanceof Dict ? [...value].map(([key, item]) => [key, shapeOf(item)]) : typeName(value);
}

it("sends the same tags and payloads as Salt's minion", async () => {
  const latest = (id: string, name: string) =>
    fleet.events.findLast(({ tag }) => tag.startsWith(`salt/beacon/${id}/${name}/`));
  const alike = async (name: string, view: (data: Dict) => unknown) => {
    const both = await waitFor(`the beacon ${name}`, () => {
      if (name === 'log') appendFileSync(join(fleet.root, 'app.log'), 'error é\n');
      const found = [latest(OURS, name), latest(REAL, name)];
      return found.every(Boolean) && (found as typeof fleet.events);
    });
    const [ours, real] = (both as typeof fleet.events).map(({ tag, data }) => {
      const rest = new Dict([...data].filter(([key]) => key !== '_stamp'));
      return JSON.stringify([tag.replace(/\d/g, '0'), view(rest)]);
    });
    expect(ours?.replaceAll(OURS, REAL)).toBe(real);
  };
  for (const name of ['log', 'inotify', 'ps']) await alike(name, (data) => dumpJson(data));
  for (const name of ['memusage', 'swapusage', 'diskusage', 'network_info', 'load', 'status'])
    await alike(name, shapeOf);
  for (const name of ['memusage', 'swapusage', 'diskusage']) {
    // Other tests are using memory and disk meanwhile.
    const percent = (id: string) => Number(str(latest(id, name)?.data.get(name) ?? null));
    await waitFor(`the same figure from ${name}`, () => Math.abs(percent(OURS) - percent(REAL)) < 0.5);
  }
});

const MANAGEMENT = [
  'beacons.reset',
  'beacons.add nonesuch []',
  'beacons.add ps [{interval: 5}]',
  'beacons.add memusage [{percent: 101}] test=True',
  'beacons.add memusage [{percent: 101}]',
  'beacons.add memusage [{percent: 102}]',
  'beacons.modify memusage [{percent: 102},{interval: 9}]',
  'beacons.modify ps []',
  'beacons.disable_beacon ps',
  'state.single beacon.disabled memusage',
  'state.single beacon.present swapusage percent=101 save=True',
  'state.single beacon.present swapusage percent=101',
  'state.single beacon.present swapusage percent=102',
  'beacons.disable',
  'beacons.list',
  'beacons.enable_beacon memusage',
  'beacons.enable',
  'state.single beacon.absent memusage',
  'beacons.delete swapusage',
  'beacons.list return_yaml=False',
];

it("answers the beacons module and the beacon state as Salt's minion does", async () => {
  const steady = (result: unknown) =>
    JSON.stringify(result, (key, value) => (key === 'start_time' || key === 'duration' ? 'varies' : value));
  for (const line of MANAGEMENT) {
    const words = line.split(/(?<!:) /);
    const results = await fleet.salt(['-t', '60', '*', ...words]);
    expect.soft(steady(results[OURS]), line).toBe(steady(results[REAL]));
  }
  const saved = (id: string) => readFileSync(join(fleet.root, id, 'minion.d/beacons.conf'), 'utf8');
  expect(saved(OURS)).toBe(saved(REAL));
});

/** Kills a minion's shop, and gives the return of the job that starts it again. */
async function killAndHeal(own: Fleet, id: string) {
  // The first one is this test's child, so that it leaves no zombie, which Salt takes for a running process.
  const name = `${id}-shop${own.retPort}`;
  const program = own.write(`${id}/${name}`, readFileSync(join(own.root, 'states/shop/shopd')));
  chmodSync(program, 0o755);
  const shop = spawn(program, { stdio: 'ignore' });
  const pidfile = own.write(`${id}/shop.pid`, `${shop.pid}\n`);
  const applied = await own.run('salt', ['-t', '60', id, 'state.apply', 'shop']);
  expect(applied.status, applied.stdout).toBe(0);
  const since = own.events.length;
  shop.kill('SIGKILL');
  const result = await own.event(new RegExp(`/ret/${id}$`), (data) => data.get('fun') === 'state.apply', since);
  expect(result.get('retcode')).toBe(0);
  const pid = Number(readFileSync(pidfile, 'utf8'));
  expect([pid === shop.pid, processStatus(pid) !== undefined]).toEqual([false, true]);
  return { name, jid: result.get('jid') };
}

it.each([OURS, REAL])('heals a dead service, with the whole story in PostgreSQL: the minion %s', async (id) => {
  const { name, jid } = await killAndHeal(fleet, id);
  const tags = [`salt/beacon/${id}/shop/`, `salt/job/${jid}/new`, `salt/job/${jid}/ret/${id}`];
  const firstOf = async (tag: string) =>
    (await postgres.rows(`SELECT id, data FROM salt_events WHERE tag = '${tag}' ORDER BY id`))[0];
  await waitFor('the return to be stored', () => firstOf(tags[2] as string));
  const [death, reaction, outcome] = await Promise.all(tags.map(firstOf));
  expect([Number(death.id) < Number(reaction.id), Number(reaction.id) < Number(outcome.id)]).toEqual([true, true]);
  expect(death.data).toMatchObject({ [name]: 'Stopped', id });
  expect(reaction.data).toMatchObject({ fun: 'state.apply', tgt: id, arg: [{ mods: 'shop' }] });
  expect(Object.values(outcome.data.return)).toContainEqual(
    expect.objectContaining({
      __id__: 'shop is running',
      result: true,
      changes: expect.objectContaining({ retcode: 0 }),
    }),
  );
});

it("heals a dead service under Salt's master", async () => {
  const { name } = await killAndHeal(saltFleet, OURS);
  expect((await saltFleet.event(`salt/beacon/${OURS}/shop/`)).get(name)).toBe('Stopped');
});
