import { LocalClient } from '@brine/client';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { Fleet, freePort } from '../support/fleet.ts';
import { askMaster, connected, plain, ScriptedLine } from '../support/health.ts';
import { waitFor } from '../support/wait.ts';
import { WirePeer } from '../support/wire-peer.ts';

// The minions here are scripted, so that they can be slow, mute or wrong about the time on demand.

let fleet: Fleet;
let client: LocalClient;
let a: WirePeer;
let b: WirePeer;
let line: ScriptedLine;
let metricsPort: number;

beforeAll(async () => {
  metricsPort = await freePort();
  const alerts = {
    minions_down: { after: 0, ignore: ['b'] },
    slow_pings: { after: 0, seconds: 0.3 },
    low_disk: { free_percent: 101 },
  };
  fleet = await Fleet.create({
    health: { check_interval: 0.1, ping_interval: 0.2, ping_timeout: 1.5, alerts },
    metrics: { enabled: true, exporter: 'prometheus', prometheus: { port: metricsPort }, max_minions: 1 },
  });
  await fleet.startMaster();
  client = new LocalClient(fleet.masterOptions());
  [a, b] = [await WirePeer.admitted(fleet, 'a'), await WirePeer.admitted(fleet, 'b')];
  line = await new ScriptedLine(a).open(fleet);
  await connected(fleet, ['a']);
});
afterAll(async () => {
  client.close();
  line.close();
  await fleet.close();
});

const absent = async () => (await client.publish({ tgt: '*', fun: 'test.ping' }))?.absent;
const get = (path: string, method = 'GET') => fetch(`http://127.0.0.1:${metricsPort}${path}`, { method });

/** Gives the alert that `cause` raises, once `cure` has resolved it. */
async function provoke(name: string, cause: () => void, cure: () => void) {
  await waitFor(
    'calm',
    async () => !(await askMaster(fleet, 'health.overview')).alerts.some((open) => open.name === name),
  );
  const since = fleet.events.length;
  cause();
  const alert = plain(await fleet.event(`brine/alert/${name}/firing`, undefined, since));
  cure();
  await fleet.event(`brine/alert/${name}/resolved`, undefined, since);
  return alert;
}

it('gives up on nobody while a connection is unclaimed, or a minion has just signed in', async () => {
  const own = new ScriptedLine(b);
  await own.open(fleet);
  await connected(fleet, ['a', 'b']);
  own.close();
  await connected(fleet, ['a']);
  expect(await absent()).toEqual(['b']);

  own.held = [];
  await own.open(fleet);
  await waitFor('the greeting', () => own.held?.length);
  expect(await absent()).toEqual([]);
  own.release();
  await connected(fleet, ['a', 'b']);
  own.close();
  await connected(fleet, ['a']);

  await b.signIn();
  expect(await absent()).toEqual([]);
});

it('waits for a minion that loses its connection after it got the job', async () => {
  const own = await new ScriptedLine(b).open(fleet);
  await connected(fleet, ['a', 'b']);
  own.held = [];
  const outcomes = client.run({ tgt: 'b', fun: 'test.ping' }, { timeout: 40 });
  await waitFor('the job', () => own.jobs.includes('b'));
  own.close();
  await connected(fleet, ['a']);
  own.release();
  expect(await outcomes).toMatchObject([{ kind: 'returned', id: 'b' }]);
});

it('finds a minion that joins a relay', async () => {
  line.peers.push(b);
  await b.signIn();
  await connected(fleet, ['a', 'b']);
  expect(await absent()).toEqual([]);
});

it('takes a minion that is connected and does not answer for down', async () => {
  const alert = await provoke(
    'minions_down',
    () => (line.held = []),
    () => line.release(),
  );
  expect(alert.items).toEqual(['a']);
});

it('notices slow pings', async () => {
  const alert = await provoke(
    'slow_pings',
    () => (line.delayMs = 400),
    () => (line.delayMs = 0),
  );
  expect(alert.summary).toMatch(/^The median of \d sampled pings took \d\.\d\d s$/);
});

it.each([
  [100, /[ab] \((9\d|100) s ahead\)/],
  [-100, /[ab] \((9\d|100) s behind\)/],
])('notices a clock that is off by %i s', async (seconds, summary) => {
  const alert = await provoke(
    'clock_skew',
    () => (line.skewSeconds = seconds),
    () => (line.skewSeconds = 0),
  );
  expect(alert.summary).toMatch(summary);
});

it('notices a disk that is too full', async () => {
  const { alerts } = await askMaster(fleet, 'health.check');
  const summary = expect.stringMatching(/^The disk of .*\/cache has \d+ MB \([\d.]+%\) free$/);
  expect(alerts[0]).toMatchObject({ name: 'low_disk', severity: 'critical', summary });
});

it('bounds the labels that minions choose, and keeps them text', async () => {
  const odd = 'x"} 1\nforged{\\';
  for (const funs of [[odd], ...[0, 1, 2, 3, 4].map((row) => Array.from({ length: 50 }, (_, n) => `f${row}.${n}`))]) {
    await Promise.all(funs.map((fun) => b.request('_return', { jid: 'req', fun, return: 1 })));
  }
  const text = await (await get('/metrics')).text();
  const series = text.split('\n').filter((row) => row.startsWith('salt_function_responses_total'));
  expect(series).toHaveLength(201);
  expect(series).toContain('salt_function_responses_total{function="x\\"} 1\\nforged{\\\\",state="",success="true"} 1');
  expect(new Set(text.match(/minion="[^"]*"/g))).toEqual(new Set(['minion="a"', 'minion="_other"']));
});

it('answers probes of its liveness and readiness, and nothing else', async () => {
  const replies = await Promise.all([get('/healthz'), get('/readyz'), get('/'), get('/metrics', 'POST')]);
  expect(replies.map(({ status }) => status)).toEqual([200, 200, 404, 405]);
});
