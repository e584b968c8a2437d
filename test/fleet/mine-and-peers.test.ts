import { type Dict, dict, dumpJson, type Fields, pack, type Value } from '@brine/values';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { Fleet } from '../support/fleet.ts';
import { WirePeer } from '../support/wire-peer.ts';

let fleet: Fleet;
let web: WirePeer;
let db: WirePeer;
let web2: WirePeer;
const LONG_ID = `${'a'.repeat(40)}-`;

const plain = (value: Value) => JSON.parse(dumpJson(value));
const ask = async (peer: WirePeer, command: string, load?: Fields) => plain(await peer.request(command, load));
const read = (peer: WirePeer, fun: string, tgt = '*', tgt_type = 'glob') =>
  ask(peer, '_mine_get', { tgt, fun, tgt_type });
const publish = (peer: WirePeer, fun: string, tgt: Value, more: Fields = {}) =>
  ask(peer, 'minion_pub', { fun, tgt, arg: [], ret: '', ...more });
const limitedTo = (allow_tgt: string, allow_tgt_type: string) => ({
  __data__: 1,
  __saltmine_acl__: 1,
  allow_tgt,
  allow_tgt_type,
});

beforeAll(async () => {
  fleet = await Fleet.create({
    peer: {
      web: ['test.ping', 'publish', { 'db*': [{ 'cmd.run': { args: ['uptime$'] } }] }],
      db: ['test.echo', 'test.fib'],
    },
    publisher_acl_blacklist: { modules: ['test.fib'] },
    peer_run: { web: ['test.arg'] },
  });
  fleet.write('pillar/top.sls', 'base: {db: [secret]}');
  fleet.write('pillar/secret.sls', 'password: hunter2');
  // Where 3008 and 3006 keep the mine.
  for (const [id, path] of Object.entries({ new: 'mine/new.p', old: 'minions/old/mine.p' })) {
    fleet.write(`master/cache/${path}`, pack(dict({ inherited: id })));
    fleet.write(`master/pki/minions/${id}`, new WirePeer(fleet, id).publicPem);
  }
  await fleet.startMaster();
  [web, db, web2] = await Promise.all(['web', 'db', 'web2', LONG_ID].map((id) => WirePeer.admitted(fleet, id)));
  for (const peer of [web, db]) {
    await peer.request('_pillar', { grains: { role: peer.id } }, { enc_algo: 'OAEP-SHA1', sig_algo: 'PKCS1v15-SHA1' });
    await peer.request('_mine', { data: { name: peer.id } });
  }
});
afterAll(() => fleet?.close());

describe('the mine', () => {
  it("starts with what Salt's master had", async () => {
    expect(await read(web, 'inherited')).toEqual({ new: 'new', old: 'old' });
  });

  it("keeps a minion from changing another's entries", async () => {
    for (const command of ['_mine', '_mine_delete', '_mine_flush']) {
      expect(await web.request(command, { id: 'db', data: { name: 'forged' }, fun: 'name' })).toBe('bad load');
    }
    expect(await read(web, 'name')).toEqual({ db: 'db', web: 'web' });
  });

  it('shows an entry only to its allow_tgt', async () => {
    await db.request('_mine', { data: { a: limitedTo('role:web', 'grain'), b: limitedTo('(', 'pcre') } });
    const seen = await Promise.all([web, db, web2].map((peer) => read(peer, 'a,b')));
    expect(seen).toEqual([{ a: { db: 1 } }, {}, {}]);
    expect(await fleet.runner(['mine.get', '*', 'a'])).toEqual({});
  });

  it('matches pillar only exactly', async () => {
    expect(await read(web, 'name', 'password:hunter2', 'pillar')).toEqual({ db: 'db' });
    expect(await read(web, 'name', 'password:h*', 'pillar')).toEqual({});
    expect(await read(web, 'name', 'password:h', 'pillar_pcre')).toEqual({});
    expect(await read(web, 'name', 'I@password:h* or J@password:h', 'compound')).toEqual({});
  });

  it('gives up on a pattern that would never end, and refuses too much data', async () => {
    expect(await read(web, 'name', '(a+)+$', 'pcre')).toEqual({});
    await fleet.master?.logged('Matching the target took more than');
    expect(await web.request('_mine', { data: { big: 'x'.repeat(17 * 2 ** 20) } })).toBe(false);
    expect(await read(db, 'name,big', 'web')).toEqual({ name: { web: 'web' } });
  });
});

describe('peers', () => {
  it('publish only what their rules allow', async () => {
    const answers = await Promise.all([
      publish(web2, 'test.ping', 'db'),
      publish(web, 'test.echo', 'db'),
      publish(db, 'test.fib', 'web'),
      publish(web, 'test.ping,cmd.run', 'db', { arg: ['', 'reboot'] }),
      publish(web, 'cmd.run', 'db', { arg: ['uptime; reboot'] }),
      publish(web, 'cmd.run', '*', { arg: ['uptime'] }),
      publish(web, 'publish.publish', 'db'),
      publish(web, 'test.ping', 'password:h*', { tgt_type: 'pillar' }),
      publish(web, 'test.ping', ['web', 'or', 'I@pass word:h*'], { tgt_type: 'compound' }),
      ask(web, 'minion_runner', { fun: 'salt.cmd', arg: ['test.ping'] }),
      ask(db, 'minion_runner', { fun: 'test.arg', arg: [] }),
    ]);
    expect(answers).toEqual(answers.map(() => ({})));
    await fleet.master?.logged('Did not run "test.echo" for the minion web');
    expect(await publish(web, 'cmd.run', 'role:db', { arg: ['uptime'], tgt_type: 'grain' })).toMatchObject({
      minions: ['db'],
    });
    await fleet.event(/\/new$/, (data) => data.get('fun') === 'cmd.run');
    expect(fleet.events.filter(({ tag }) => /^salt\/job\/\d+\/new$/.test(tag))).toHaveLength(1);
  });

  it('read the results of their own publications alone, and publish once when they ask twice', async () => {
    const send = web.prepare('minion_pub', { fun: 'test.ping', tgt: 'db', arg: [], ret: '' });
    const jid = ((await send()) as Dict).get('jid');
    expect(((await send()) as Dict).get('jid')).toBe(jid);
    await db.request('_return', { jid, fun: 'test.ping', return: true });
    expect(await ask(web, 'pub_ret', { jid })).toEqual({ db: { ret: true } });
    expect(await ask(db, 'pub_ret', { jid })).toEqual({});
    await db.request('_return', { jid: 'req', fun: 'pillar.items', return: 'secret', peer: 'web' });
    const own = (await fleet.event(/\/ret\/db$/, (data) => data.get('fun') === 'pillar.items')).get('jid');
    for (const other of [own, '../../etc/passwd', 5]) expect(await ask(web, 'pub_ret', { jid: other })).toEqual({});
  });
});

it('keeps the mine through a crash, until a runner clears it or the key is deleted', async () => {
  await fleet.master?.stop('SIGKILL');
  await fleet.startMaster();
  expect(await fleet.runner(['cache.clear_mine_func', 'db', 'clear_mine_func_flag=a'])).toBe(true);
  expect(await fleet.runner(['cache.clear_mine', 'old'])).toBe(true);
  await fleet.run('salt-key', ['-y', '-d', 'web']);
  await WirePeer.admitted(fleet, 'web');
  await db.signIn();
  expect(await read(db, 'name,inherited')).toEqual({ name: { db: 'db' }, inherited: { new: 'new' } });
  expect(Object.keys((await fleet.runner(['cache.mine', 'db'])).db)).toEqual(['name', 'b']);
});

it.each([
  [{ peer: { '*': ['test.ping'] } }, "The option 'peer' holds '*', which is no regular expression"],
  [{ peer_run: { web: 'test.arg' } }, "The option 'peer_run' must give a list for 'web'"],
])('does not start with %j', async (config, message) => {
  const faulty = await Fleet.create(config);
  const { status, stderr } = await faulty.run('salt-master', []).finally(() => faulty.close());
  expect([status, stderr]).toEqual([1, expect.stringContaining(message)]);
  expect(stderr).toMatch(/master\/master:\d+:\d+: The option/);
});
