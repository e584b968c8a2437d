import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { readRootKey } from '@brine/transport';
import { type Fields, traverse } from '@brine/values';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { Fleet, type Started } from '../support/fleet.ts';
import { addressOf } from '../support/several-masters.ts';
import { configureSyndic, startSyndic } from '../support/syndic.ts';
import { waitFor } from '../support/wait.ts';
import { exchange, WirePeer } from '../support/wire-peer.ts';

let upper: Fleet;
let lower: Fleet;
let syndic: Started;
const ABOVE = { order_masters: true, syndic_wait: 1, zmq_filtering: true, auto_accept: true };

async function publish(fleet: Fleet, load: Fields) {
  const key = readRootKey(fleet.masterOptions());
  return exchange(fleet, { enc: 'clear', version: 3, client: 'brine', load: { cmd: 'publish', key, ...load } });
}

beforeAll(async () => {
  [upper, lower] = [await Fleet.create(ABOVE), await Fleet.create()];
  configureSyndic(lower, upper, 'relay', {}, { zmq_filtering: true });
  await Promise.all([upper.startMaster(), lower.startMaster()]);
  [syndic] = await Promise.all([startSyndic(lower, upper, 'relay'), lower.join('web')]);
});
afterAll(() => Promise.all([upper.close(), lower.close()]));

it('runs jobs on the minions below, and waits for one that is slow', async () => {
  expect(existsSync(join(lower.root, 'relay/pki/syndic_master.pub'))).toBe(true);
  expect(await upper.salt(['-L', 'web', 'test.echo', 'hi'])).toEqual({ web: 'hi' });
  expect(await upper.salt(['-t', '1', 'w*', 'test.sleep', '2.5'])).toEqual({ web: true });
  expect(await upper.run('salt', ['nobody', 'test.ping'])).toMatchObject({ status: 2 });
});

it('takes the returns of every batch, though each has a target of its own', async () => {
  await lower.join('web2');
  const { stdout } = await upper.run('salt', ['--out=txt', '-b', '1', '-L', 'web,web2', 'test.echo', 'turn']);
  expect(stdout.match(/^\w+: turn$/gm)?.sort(), stdout).toEqual(['web2: turn', 'web: turn']);
});

it("passes up events, and the returns of the lower master's own jobs", async () => {
  await lower.salt(['web', 'event.send', 'from/below']);
  expect((await upper.event('from/below')).get('id')).toBe('web');
  await upper.event('syndic/relay/from/below');
  const jid = (await upper.event(/^salt\/job\/\d+\/ret\/web$/, (data) => data.get('fun') === 'event.send')).get('jid');
  expect(await upper.runner(['jobs.lookup_jid', String(jid)])).toEqual({ web: true });
});

it('loses no return while the upper master is away, and the syndic is killed', async () => {
  const start = async (name: string) => {
    const [begun, gate] = [join(lower.root, `${name}.begun`), join(lower.root, name)];
    const arg = [`touch ${begun}; until [ -e ${gate} ]; do sleep 0.05; done; echo ${name}`];
    const jid = traverse(await publish(upper, { tgt: 'web', fun: 'cmd.run', arg }), 'load:jid');
    await waitFor('the job', () => existsSync(begun));
    return `salt/job/${jid}/ret/web`;
  };
  const [spooled, missed] = [await start('spooled'), await start('missed')];
  await upper.master?.stop('SIGKILL');
  lower.write('spooled', '');
  await lower.event(spooled);
  await syndic.logged('will keep trying');
  await syndic.stop('SIGKILL');
  lower.write('missed', '');
  await lower.event(missed);
  const since = upper.events.length;
  await upper.startMaster();
  syndic = await startSyndic(lower, upper, 'relay');
  expect((await upper.event(spooled)).get('return')).toBe('spooled');
  expect((await upper.event(missed)).get('return')).toBe('missed');
  const returns = upper.events.slice(since).filter(({ tag }) => /^salt\/job\/\d+\/ret\//.test(tag));
  expect(returns).toHaveLength(2);
});

it("holds a job to the rules that come with it from Salt's upper master", async () => {
  const kwargs = { auth_list: [{ 'web*': ['test.echo'] }] };
  const outcome = (fun: string) => publish(lower, { tgt: '*', fun, arg: ['x'], kwargs });
  expect(traverse(await outcome('cmd.run'), 'error:name')).toBe('AuthorizationError');
  expect(traverse(await outcome('test.echo'), 'load:minions')).toEqual(['web', 'web2']);
});

it('does not let a rule for some minions reach others below a syndic', async () => {
  const outcome = (tgt: string | string[], tgt_type: string) =>
    publish(upper, { tgt, tgt_type, fun: 'test.ping', kwargs: { auth_list: [{ 'db*': ['test.ping'] }] } });
  expect(traverse(await outcome('w*', 'glob'), 'error:name')).toBe('AuthorizationError');
  expect(traverse(await outcome(['web'], 'list'), 'error:name')).toBe('AuthorizationError');
  expect(traverse(await outcome(['db1'], 'list'), 'load:jid')).toMatch(/^\d{20}$/);
});

it('returns each job to the upper master that sent it, once', async () => {
  const second = await Fleet.create(ABOVE);
  onTestFinished(() => second.close());
  for (const name of ['master.pem', 'master.pub']) {
    second.write(`master/pki/${name}`, readFileSync(join(upper.masterDir, 'pki', name)));
  }
  await Promise.all([second.startMaster(), syndic.stop()]);
  const syndic_master = [upper, second].map(addressOf);
  configureSyndic(lower, upper, 'relay', { syndic_master }, { zmq_filtering: true, publish_port: undefined });
  syndic = await startSyndic(lower, upper, 'relay');
  await second.event('salt/syndic/relay/start');
  for (const fleet of [upper, second]) await fleet.salt(['-L', 'web', 'test.echo', fleet.root]);
  for (const fleet of [upper, second]) {
    const echoes = fleet.events.map(({ data }) => data.get('return')).filter((text) => /fleet-/.test(String(text)));
    expect(echoes).toEqual([fleet.root]);
  }
});

it('checks syndic_finger, and with syndic_mode cluster passes up jobs alone', async () => {
  await syndic.stop();
  configureSyndic(lower, upper, 'relay', { syndic_finger: 'aa:bb' });
  expect((await lower.run('salt-syndic', [])).stderr).toContain('but syndic_finger is aa:bb');
  configureSyndic(lower, upper, 'relay', { syndic_mode: 'cluster' }, { zmq_filtering: true });
  syndic = await startSyndic(lower, upper, 'relay');
  expect(await upper.salt(['-L', 'web', 'event.send', 'kept/below'])).toEqual({ web: true });
  await lower.event('kept/below');
  expect(upper.events.filter(({ tag }) => tag.endsWith('kept/below'))).toEqual([]);
});

describe("a syndic's word", () => {
  async function tagsOf(peer: WirePeer, action: () => Promise<unknown>) {
    const since = upper.events.length;
    await action();
    await peer.request('_minion_event', { tag: 'the/end', data: {} });
    await upper.event('the/end', undefined, since);
    return upper.events.slice(since, -1).map(({ tag }) => tag);
  }
  const returnsOf = (jid: unknown, ids: string[]) => ({
    load: [{ jid: String(jid), fun: 'test.ping', return: Object.fromEntries(ids.map((id) => [id, { return: 1 }])) }],
  });

  it('counts only for minions that the job could reach, and that have no key above', async () => {
    await syndic.stop();
    const [other] = [await WirePeer.admitted(upper, 'other'), await WirePeer.admitted(upper, 'db-own')];
    const jid = traverse(await publish(upper, { tgt: 'db*', fun: 'test.ping' }), 'load:jid');
    await upper.event(`salt/job/${jid}/publish`);
    const claim = () => other.request('_syndic_return', returnsOf(jid, ['db1', 'db-own', 'web', 'db/..']));
    expect(await tagsOf(other, claim)).toEqual([`salt/job/${jid}/ret/db1`]);

    const fired = {
      'salt/auth': 'db1',
      'salt/minion/db1/start': 'db1',
      'salt/minion/db-own/start': 'db1',
      a: 'db-own',
    };
    const events = Object.entries(fired).map(([tag, id]) => ({ tag, data: { id } }));
    const tags = await tagsOf(other, async () => {
      for (const pretag of ['syndic/other', 'syndic/relay'])
        await other.request('_minion_event', { pretag, events: events.slice(0, pretag === 'syndic/other' ? 4 : 3) });
    });
    expect(tags.filter((tag) => !tag.startsWith('syndic/other/'))).toEqual(['salt/minion/db1/start']);
  });

  it('counts only if syndic_ids names it, where that is set', async () => {
    await upper.master?.stop();
    upper.configureMaster({ ...ABOVE, syndic_ids: ['rel*'] });
    await upper.startMaster();
    const stranger = await WirePeer.admitted(upper, 'stranger');
    expect(await stranger.request('_syndic_return', returnsOf('20300101000000000001', ['db1']))).toBe(false);
  });
});
