import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { readRootKey } from '@brine/transport';
import { Dict, type Fields, pack, repr, traverse } from '@brine/values';
import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { Fleet } from '../support/fleet.ts';
import { exchange, WirePeer } from '../support/wire-peer.ts';

let fleet: Fleet;
let alice: WirePeer;
let bob: WirePeer;

beforeAll(async () => {
  fleet = await Fleet.create({ minimum_auth_version: 2, max_pending_keys: 2 });
  fleet.write('pillar/top.sls', 'base:\n  bob: [secret]\n');
  fleet.write('pillar/secret.sls', 'password: planted-secret\n');
  fleet.write('states/a.txt', 'public');
  const umask = process.umask(0);
  const started = fleet.startMaster();
  process.umask(umask);
  await started;
  [alice, bob] = [await WirePeer.admitted(fleet, 'alice'), await WirePeer.admitted(fleet, 'bob')];
});
afterAll(() => fleet.close());

const clear = (load: Fields) => exchange(fleet, { enc: 'clear', version: 3, client: 'brine', load });
const publish = (load: Fields) =>
  clear({ cmd: 'publish', key: readRootKey(fleet.masterOptions()), fun: 'test.ping', ...load });
const jidFor = async (load: Fields) => traverse(await publish(load), 'load:jid') as string;

/** The tags that `action` puts on the bus. */
async function tagsOf(action: () => Promise<unknown>) {
  const since = fleet.events.length;
  await action();
  await bob.request('_minion_event', { tag: 'the/end', data: {} });
  await fleet.event('the/end', undefined, since);
  return fleet.events.slice(since, -1).map(({ tag }) => tag);
}

describe('without a key', () => {
  it('runs no command but those on the list, and never shows the root key', async () => {
    const names = ['_prep_auth_info', '_send_pub', 'constructor', '__proto__', 'toString', '_pillar'];
    const ask = async (cmd: string) => repr(await clear({ cmd, id: 'bob', fun: 'key.list_all' }));
    expect(await Promise.all(names.map(ask))).toEqual(names.map(() => '{}'));
    for (const cmd of ['runner', 'wheel']) expect(await ask(cmd)).toMatch(/^{'error': {'name': 'AuthenticationError'/);
    expect(await Promise.all(names.slice(0, 5).map((name) => alice.request(name)))).toEqual(Array(5).fill(false));
  });

  it('publishes only with the root key', async () => {
    const attempts = [undefined, '', 'wrong', null, true, {}];
    expect(
      await tagsOf(async () => {
        for (const key of attempts) expect(repr(await publish({ tgt: '*', key }))).toContain('AuthenticationError');
      }),
    ).toEqual(attempts.map(() => 'brine/audit/login/failed'));
    expect(await jidFor({ tgt: 'alice' })).toMatch(/^\d{20}$/);
    expect(repr(await publish({ tgt: 'alice', jid: '../../x' }))).toContain('must be 20 digits');
  });

  it('takes no certificate for a login, and no path for a token', async () => {
    const login = { eauth: 'pki', username: 'alice', password: alice.publicPem };
    expect(await clear({ cmd: 'mk_token', ...login })).toBe('');
    expect(await clear({ cmd: 'get_token', token: '../pki/master.pem' })).toEqual(new Dict());
  });

  it('refuses ids and keys that are not valid before touching the disk', async () => {
    const ids = ['', '.', '..', '../escape', 'a/b', 'a\0b', 'x'.repeat(300), 7, null, ['a']];
    for (const id of ids) expect(await alice.signIn({ id })).toBe(false);
    expect(await alice.signIn({ id: 'junk', pub: 'junk' })).toBe(false);
    expect(await alice.signIn({ enc_algo: 'OAEP-MD5' })).toBe('bad enc algo');
    expect(await alice.signIn({ sig_algo: 'none' })).toBe('bad sig algo');
    expect(readdirSync(join(fleet.masterDir, 'pki')).sort()).toEqual(['master.pem', 'master.pub', 'minions']);
  });

  it('bounds pending keys, and denies a second key for an id', async () => {
    const verdicts = [];
    for (const id of ['p1', 'p2', 'p3', 'p1', 'bob']) verdicts.push(await alice.signIn({ id }));
    expect(verdicts).toEqual([true, true, 'full', true, false]);
    expect(readFileSync(join(fleet.masterDir, 'pki/minions/bob'), 'utf8')).toBe(bob.publicPem);
    expect(existsSync(join(fleet.masterDir, 'pki/minions_denied/bob'))).toBe(true);
  });

  it('survives garbage on both ports', async () => {
    for (const bytes of fc.sample(fc.uint8Array({ minLength: 1, maxLength: 200, size: 'max' }), {
      seed: 5,
      numRuns: 25,
    })) {
      for (const port of [fleet.retPort, fleet.publishPort]) {
        await once(connect(port, '127.0.0.1').resume().end(bytes), 'close').catch(() => {});
      }
      expect(await exchange(fleet, bytes)).toBe('bad load');
    }
    for (const load of [null, 5, 'x', [], { cmd: '_auth' }, { cmd: '_auth', nonce: 5 }]) {
      for (const enc of ['clear', 'aes'])
        expect(await exchange(fleet, { enc, load, version: 3, id: 'alice' })).toBe('bad load');
    }
    expect(await exchange(fleet, pack([]))).toBe('bad load');
    expect(repr(await alice.request('_file_list', { saltenv: 'base' }))).toBe("['a.txt']");
  });
});

describe('with a key of its own', () => {
  it.each(['_pillar', '_return', '_minion_event', '_file_recv', 'revoke_auth'])(
    "cannot use another's id in %s",
    async (cmd) => {
      const load = { id: 'bob', grains: {}, jid: 'req', return: 1, tag: 'x', data: {} };
      const forged = async () => {
        expect(await alice.request(cmd, load)).toBe('bad load');
        expect(await alice.request(cmd, load, { id: 'bob' })).toBe('bad load');
        expect(await alice.request(cmd, load, { version: 2 })).toBe('bad load');
        expect(await alice.request(cmd, { ...load, tok: undefined }, { version: 2 })).toBe('bad load');
      };
      expect(await tagsOf(forged)).toEqual([]);
    },
  );

  it('is no syndic, and names no file by a jid', async () => {
    const load = { jid: '../../pki/minions/bob', return: {}, load: {}, minions: ['bob'] };
    const tags = await tagsOf(async () => {
      expect(await alice.request('_syndic_return', load)).toBe(false);
      expect(await alice.request('pub_ret', load)).toEqual(new Dict());
    });
    await alice.request('_return', load);
    expect([tags, readFileSync(join(fleet.masterDir, 'pki/minions/bob'), 'utf8')]).toEqual([[], bob.publicPem]);
  });

  it('needs its token', async () => {
    for (const tok of [undefined, 'x', Buffer.alloc(256, 1)])
      expect(await alice.request('_file_envs', { tok })).toBe('bad load');
  });

  it('returns only for jobs that targeted it, and once', async () => {
    const jid = await jidFor({ tgt: 'bob' });
    const result = { jid, fun: 'test.ping', return: true };
    const tags = await tagsOf(async () => {
      expect(await alice.request('_return', result)).toBe(false);
      expect(await bob.request('_return', { ...result, resource_id: 'alice' })).toBe(false);
      for (const value of [true, 'again'])
        expect(await bob.request('_return', { ...result, return: value })).toBe(null);
    });
    expect(tags.filter((tag) => tag.includes('/ret/'))).toEqual([`salt/job/${jid}/ret/bob`]);
    expect(await fleet.runner(['jobs.lookup_jid', jid])).toEqual({ bob: true });
  });

  it('keeps a return for an unknown job, under a jid of its own', async () => {
    const jid = '20200101000000000000';
    await alice.request('_return', { jid, fun: 'test.echo', return: 'late' });
    const event = await fleet.event(/\/ret\/alice$/, (data) => data.get('original_jid') === jid);
    expect(await fleet.runner(['jobs.lookup_jid', event.get('jid') as string])).toEqual({ alice: 'late' });
  });

  it("fires no event that is the master's or another minion's", async () => {
    const jid = '20200101000000000000';
    const forbidden = [jid, 'key', 'salt/key', 'salt/auth', 'salt/minion/bob/start', 'salt/beacon/bob/x', 'a\n\nb', ''];
    forbidden.push('salt/netapi/hook/deploy');
    forbidden.push(...['new', 'publish', 'ret/alice', 'ret/bob', 'prog/bob/0'].map((end) => `salt/job/${jid}/${end}`));
    const allowed = ['app/deployed', 'salt/beacon/alice/load/', `salt/job/${jid}/prog/alice/0`];
    const tags = await tagsOf(async () => {
      for (const tag of [...forbidden, ...allowed]) await alice.request('_minion_event', { tag, data: {} });
      await alice.request('_minion_event', { events: forbidden.map((tag) => ({ tag, data: {} })) });
      await alice.request('_minion_event', { pretag: 'salt/job', events: [{ tag: 'batched', data: { id: 'bob' } }] });
    });
    expect(tags).toEqual([...allowed, 'batched']);
    expect((await fleet.event('batched')).get('id')).toBe('alice');
  });

  it("cannot put another's id on the event of a failed state", async () => {
    const failed = { 'service_|-a_|-a_|-running': { result: false, id: 'bob' } };
    await alice.request('_return', { jid: 'req', fun: 'state.sls', retcode: 2, return: failed });
    expect((await fleet.event('service.running')).get('id')).toBe('alice');
  });

  it('gains nothing by a replay, while a retry is answered', async () => {
    const send = alice.prepare('_minion_event', { tag: 'once', data: {} });
    expect(await tagsOf(async () => expect([await send(), await send()]).toEqual([null, null]))).toEqual(['once']);
    for (const seconds of [-3600, 3600]) {
      expect(await alice.request('_file_envs', { ts: Math.floor(Date.now() / 1000) + seconds })).toBe('bad load');
      expect([await alice.signIn(), await alice.request('_file_envs')]).toEqual(['accepted', ['base']]);
    }
    expect([await send(), await alice.request('_file_envs', { ts: undefined })]).toEqual(['bad load', 'bad load']);
  });

  it('works with a clock that is simply wrong', async () => {
    const slow = await WirePeer.admitted(fleet, 'slow');
    for (const ts of [1000, 1001]) expect(await slow.request('_file_envs', { ts })).toEqual(['base']);
  });

  it('may speak version 2 only if it has never spoken 3', async () => {
    const old = await WirePeer.admitted(fleet, 'old', 2);
    expect(await old.request('_file_envs', { id: undefined, tok: undefined }, { version: 2 })).toEqual(['base']);
    expect(await old.request('_return', { jid: 'req', return: 1, tok: undefined }, { version: 2 })).toBe(null);
    await old.request('_file_envs');
    expect([await old.signIn({}, 2), await old.request('_file_envs', {}, { version: 2 })]).toEqual([
      'bad load',
      'bad load',
    ]);
    for (const version of [1, 0, '3', null]) expect(await old.signIn({}, version)).toBe('bad load');
  });

  it('is out at once when its key is deleted, with its data and the shared key', async () => {
    const carol = await WirePeer.admitted(fleet, 'carol');
    const reply = (await carol.request('_pillar', { grains: { team: 'red' } })) as Dict;
    expect(reply.keys()).toEqual(['key', 'pillar']);
    expect(await jidFor({ tgt: 'team:red', tgt_type: 'grain' })).toMatch(/^\d{20}$/);
    await fleet.run('salt-key', ['-y', '-d', 'carol']);
    expect(await carol.request('_file_envs')).toBe('bad load');
    await alice.signIn();
    expect(alice.shared.keyText).not.toBe(carol.shared.keyText);
    fleet.write('master/pki/minions/carol', carol.publicPem);
    expect([await carol.request('_file_envs'), await jidFor({ tgt: 'team:red', tgt_type: 'grain' })]).toEqual([
      'bad load',
      null,
    ]);
  });
});

it('keeps wheel functions within their folders, and tells nothing of what is outside', async () => {
  const wheel = async (fun: string, kwarg: Fields) => {
    const reply = await clear({ cmd: 'wheel', key: readRootKey(fleet.masterOptions()), fun, kwarg });
    return repr(traverse(reply, 'data:return') ?? null);
  };
  const outside = fleet.write('states-private/there', 'private');
  expect(await wheel('file_roots.read', { path: 'a.txt' })).toContain('public');
  for (const path of ['../states-private/there', '../states-private/missing', outside]) {
    expect(await wheel('file_roots.read', { path })).toBe('[]');
    expect(await wheel('pillar_roots.write', { path, data: 'changed' })).toMatch(/Invalid path|not relative/);
  }
  const config = { file_name: '../../states-private/new', yaml_contents: {} };
  expect(await wheel('config.update_config', config)).toBe("'Invalid path'");
  expect(await wheel('key.gen_accept', { id_: '../../../states-private/new' })).toContain('not a valid minion id');
  expect([readdirSync(join(outside, '..')), readFileSync(outside, 'utf8')]).toEqual([['there'], 'private']);
});

it('keeps the banks of the cache runner within the cache', async () => {
  const store = (bank: string, key: string) => fleet.run('salt-run', ['cache.store', bank, key, 'data']);
  const ran = await Promise.all([store('../pki/minions', 'x'), store('ours', '../../pki/x'), store('ours', 'x')]);
  expect(ran.map(({ stdout, stderr }) => /path traversal/.test(stdout + stderr))).toEqual([true, true, false]);
  expect(readdirSync(join(fleet.masterDir, 'cache/ours'))).toEqual(['x.p']);
  rmSync(join(fleet.masterDir, 'cache/ours'), { recursive: true });
});

it('keeps its secrets private, even with umask 000', async () => {
  await bob.request('_pillar', { grains: {} });
  const cache = readdirSync(join(fleet.masterDir, 'cache')).map((name) => `cache/${name}`);
  const open = ['pki', 'pki/master.pem', 'sock/master_event_pull.ipc', ...cache].filter(
    (path) => statSync(join(fleet.masterDir, path)).mode & 0o077,
  );
  expect([cache.length > 1, open]).toEqual([true, []]);
  expect(fleet.master?.stderr).not.toContain('planted-secret');
});
