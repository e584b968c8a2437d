import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { LocalClient } from '@brine/client';
import { loadMinionConfig } from '@brine/config';
import { askDaemon, subscribeToEvents } from '@brine/events';
import { dict, traverse } from '@brine/values';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import type { Fleet, Started } from '../support/fleet.ts';
import { addressOf, mastersWithOneKey } from '../support/several-masters.ts';
import { waitFor } from '../support/wait.ts';

let a: Fleet;
let b: Fleet;
const started = (fleet: Fleet, id: string, since = 0) => fleet.event(`salt/minion/${id}/start`, undefined, since);

beforeAll(async () => {
  [a, b] = (await mastersWithOneKey(2, { peer: { m: ['config.option'] } })) as [Fleet, Fleet];
  await Promise.all([a.startMaster(), b.startMaster()]);
});
afterAll(() => Promise.all([a.close(), b.close()]));

describe('with every master active', () => {
  let minion: Started;
  beforeAll(async () => {
    const master = [addressOf(a), `localhost:${b.retPort}`];
    minion = a.startMinion('m', 'brine', {
      master,
      mine_functions: { 'test.echo': ['dug'] },
    });
    await Promise.all([started(a, 'm'), started(b, 'm')]);
  });
  afterAll(() => minion.stop());

  it("gives a job its own master's pillar, files and name", async () => {
    const ask = ['m', 'config.option,cp.get_file_str,config.get', 'who', ',', 'salt://who', ',', 'master'];
    expect(Object.values((await a.salt(ask)).m)).toEqual(['a', 'a', '127.0.0.1']);
    expect(Object.values((await b.salt(ask)).m)).toEqual(['b', 'b', 'localhost']);
    expect(await b.salt(['-I', 'who:b', 'status.master', `master=${addressOf(a)}`])).toEqual({ m: true });
  });

  it('publishes via the master that a job names, or else its own', async () => {
    const ask = ['m', 'publish.publish', 'm', 'config.option', 'who', 'timeout=60'];
    expect(await a.salt([...ask, 'via_master=localhost'])).toEqual({ m: { m: 'b' } });
    expect(await b.salt(ask)).toEqual({ m: { m: 'b' } });
  });

  it("reports a watched run's progress to the master that published it", async () => {
    const client = new LocalClient(b.masterOptions());
    onTestFinished(() => client.close());
    const [jid, seen] = ['20300101000000000002', join(a.root, 'seen')];
    b.write('states/slow.sls', `slow: {cmd.run: [name: 'until [ -e ${seen} ]; do sleep 0.05; done']}`);
    const board = () => askDaemon(b.masterOptions(), 'progress.watch', dict({ jid }));
    await client.publish({ jid, tgt: 'm', fun: 'state.apply', arg: ['slow'], isWatched: true });
    const at = waitFor('progress', async () => traverse(await board(), 'm:state'));
    expect(await at.finally(() => a.write('seen', ''))).toBe('cmd.run slow');
    await b.event(`salt/job/${jid}/ret/m`);
  });

  it('sends events, the mine and scheduled returns to all', async () => {
    await b.salt(['m', 'event.send', 'from/a/job']);
    await a.saltCall('m', ['event.send', 'from/salt-call']);
    await a.salt(['m', 'schedule.add', 'once', 'function=test.true', 'hours=9', 'run_on_start=True', 'persist=False']);
    for (const fleet of [a, b]) {
      for (const tag of ['from/a/job', 'from/salt-call']) await fleet.event(tag);
      await fleet.event(/\/ret\/m$/, (data) => data.get('schedule') === 'once');
      expect(await fleet.runner(['mine.get', 'm', 'test.echo'])).toEqual({ m: 'dug' });
    }
    expect(b.events.filter(({ tag, data }) => /ret\/m$/.test(tag) && data.get('fun') === 'event.send')).toHaveLength(1);
  });

  it("holds a result for its master across a restart, and serves the other's jobs meanwhile", async () => {
    const [gate, runs, jid] = [join(a.root, 'gate'), join(a.root, 'runs'), '20300101000000000001'];
    const job = { jid, tgt: 'm', fun: 'cmd.run', arg: [`echo >> ${runs}; until [ -e ${gate} ]; do sleep 0.05; done`] };
    const publishOn = (fleet: Fleet) => {
      const client = new LocalClient(fleet.masterOptions());
      return client.publish(job).finally(() => client.close());
    };
    await publishOn(b);
    await waitFor('the job', () => existsSync(runs));
    await b.master?.stop('SIGKILL');
    minion.child.kill();
    await waitFor('the minion to stop', () => !minion.isRunning);
    a.write('gate', '');
    const since = a.events.length;
    minion = a.startMinion('m');
    await started(a, 'm', since);
    expect(await a.salt(['m', 'cp.get_file_str', 'salt://who'])).toEqual({ m: 'a' });
    await b.startMaster();
    expect((await b.event(`salt/job/${jid}/ret/m`)).get('retcode')).toBe(0);
    await waitFor('an empty journal', () => readdirSync(join(a.root, 'm/cache/journal')).length === 0);

    // The next daemon hears the same job from the other master.
    await minion.stop();
    const [sinceA, sinceB] = [a.events.length, b.events.length];
    minion = a.startMinion('m');
    await Promise.all([started(a, 'm', sinceA), started(b, 'm', sinceB)]);
    await publishOn(a);
    await a.salt(['m', 'cmd.run', 'true']);
    expect(readFileSync(runs, 'utf8')).toBe('\n');
    expect(a.events.map(({ tag }) => tag)).not.toContain(`salt/job/${jid}/ret/m`);
  });
});

it('fails over from a silent master, and back', async () => {
  const master = [addressOf(a), `localhost:${b.retPort}`];
  const timing = {
    master_alive_interval: 2,
    master_failback_interval: 0.2,
    auth_timeout: 2,
  };
  a.startMinion('f', 'brine', { master, master_type: 'failover', master_failback: true, ...timing });
  await started(a, 'f');
  const changes: string[] = [];
  await subscribeToEvents(loadMinionConfig({ configDir: join(a.root, 'f') }).opts, (tag, data) => {
    if (tag.startsWith('__master_')) changes.push(`${tag} ${data.get('master')}`);
  });
  expect(b.events.map(({ tag }) => tag)).not.toContain('salt/minion/f/start');
  const ask = ['f', 'config.option,config.get', 'who', ',', 'master'];

  a.master?.child.kill('SIGSTOP');
  await started(b, 'f');
  expect(Object.values((await b.salt(ask)).f)).toEqual(['b', 'localhost']);
  expect((await a.saltCall('f', ['--out=txt', 'config.option', 'who'])).stdout).toBe('local: b\n');

  const since = a.events.length;
  a.master?.child.kill('SIGCONT');
  await started(a, 'f', since);
  expect(Object.values((await a.salt(ask)).f)).toEqual(['a', '127.0.0.1']);
  expect(changes).toEqual([
    '__master_disconnected 127.0.0.1',
    '__master_connected localhost',
    '__master_failback 127.0.0.1',
    '__master_connected 127.0.0.1',
  ]);

  expect(await a.salt(['f', 'status.ping_master', addressOf(b)])).toEqual({ f: true });
  const before = b.events.length;
  await a.run('salt', ['--async', 'f', 'event.fire', '{master: 127.0.0.1}', '__master_disconnected']);
  await started(b, 'f', before);
});

it('gives up after master_tries rounds of the list', async () => {
  const [x, y] = (await mastersWithOneKey(2)) as [Fleet, Fleet];
  const config = { master: [addressOf(x), addressOf(y)], master_type: 'failover', master_tries: 2 };
  const { status, stderr } = await x.startMinion('t', 'brine', config).ended;
  await Promise.all([x.close(), y.close()]);
  expect(status).toBe(1);
  for (const fleet of [x, y]) expect(stderr).toContain(`Cannot reach the master at ${addressOf(fleet)}`);
});
