import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { type Cipher, generateKeyPair } from '@brine/crypto';
import { askDaemon } from '@brine/events';
import { requestKeyRotation } from '@brine/store';
import { bytesAt, subscribe, unseal } from '@brine/transport';
import { type Dict, dict, type Fields, unpack } from '@brine/values';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { swarmKey } from '../../scripts/swarm/keys.ts';
import { type Report, runMinions, swarmId } from '../../scripts/swarm/swarm.ts';
import { ApiFleet } from '../support/api.ts';
import { TestCluster } from '../support/cluster.ts';
import { type Fleet, freePort } from '../support/fleet.ts';
import { startRelay } from '../support/relay.ts';
import { startPostgres } from '../support/servers.ts';
import { waitFor } from '../support/wait.ts';
import { WirePeer } from '../support/wire-peer.ts';

const TIMEOUT_SECONDS = 6;
const IDS = [0, 1, 2].map(swarmId);
const each = (value: unknown) => Object.fromEntries(IDS.map((id) => [id, value]));
const reports: Report[] = [];
let db: Awaited<ReturnType<typeof startPostgres>>;
/** The way from `c` to the database. */
let cable: Awaited<ReturnType<typeof startRelay>>;
let cluster: TestCluster;
let [a, b, c] = [] as unknown as [Fleet, Fleet, Fleet];
let apiPort = 0;
let stopMinions = () => {};

const ask = (member: Fleet, service: string, argument: Parameters<typeof askDaemon>[2] = null) =>
  askDaemon(member.masterOptions(), service, argument);
const keyFile = (member: Fleet, folder: string, id: string) => join(member.masterDir, 'pki', folder, id);
const eventsOn = (member: Fleet, tag: string) => member.events.filter((event) => event.tag === tag);
const runsOf = (tag: string) => reports.flatMap((it) => (it.kind === 'ran' && it.tag === tag ? [it.id] : [])).sort();
const masterOf = (id: string) => reports.findLast((it) => it.id === id && it.kind === 'ready')?.master;
const addressOf = (member: Fleet) => `127.0.0.1:${member.retPort}`;

/** Making a key would block this process, and so the cable. */
const spareKeys = Array.from({ length: 20 }, (_, index) => swarmKey(IDS.length + index));
const newPeer = (member: Fleet, id: string) => new WirePeer(member, id, spareKeys.pop());

async function connected(member: Fleet, ids: string[]) {
  await waitFor(`${ids} to be connected`, async () => {
    const present = (await ask(member, 'presence.connected')) as Dict;
    return ids.every((id) => present.has(id));
  });
}

/** A peer that has offered its key to `a`, been accepted on `b`, and signed in to `c`. */
async function admitted(id: string) {
  const peer = newPeer(a, id);
  expect(await peer.signIn()).toBe(true);
  await ask(b, 'cluster.change_keys', ['accept', [['pending', [id]]]]);
  peer.fleet = c;
  expect(await peer.signIn()).toBe('accepted');
  return peer;
}

/** The publications that a master sends from now on, as far as `key` opens them. */
async function listenTo(member: Fleet) {
  const sealed: Uint8Array[] = [];
  const line = await subscribe({ host: '127.0.0.1', port: member.publishPort }, [''], (payload) => {
    sealed.push(bytesAt(unpack(payload) as Dict, 'load') as Uint8Array);
  });
  // Its greeting shows that the subscription has arrived.
  await waitFor('a greeting', () => sealed.length > 0);
  const jobs = (key: Cipher) =>
    sealed.flatMap((bytes) => (unseal(key, bytes) as Dict | undefined) ?? []).filter((it) => !it.has('brine_probe'));
  return { ...line, jobs };
}

beforeAll(async () => {
  db = await startPostgres();
  cable = await startRelay(db.settings.port);
  const peer = { 'peer.*': ['test.echo'] };
  cluster = new TestCluster({ store_url: db.url, cluster_timeout: TIMEOUT_SECONDS, peer });
  apiPort = await freePort();
  a = await cluster.start('a', {
    external_auth: { sharedsecret: { ci: ['test.ping'] } },
    sharedsecret: 'the-secret',
    netapi_enable_clients: ['local'],
    rest_cherrypy: { host: '127.0.0.1', port: apiPort, disable_ssl: true },
  });
  const viaCable = { store_url: db.url.replace(`:${db.settings.port}/`, `:${cable.port}/`) };
  [b, c] = await Promise.all([cluster.start('b'), cluster.start('c', viaCable)]);
  const plan = { masters: [a, b, c].map(addressOf), count: IDS.length, reportsJobs: true };
  const config = { acceptance_wait_time: 1, recon_default: 200, recon_max: 500 };
  stopMinions = runMinions({ ...plan, config }, (report) => reports.push(report));
  await waitFor('the keys', () => IDS.every((id) => existsSync(keyFile(b, 'minions_pre', id))));
  expect((await b.run('salt-key', ['-y', '-A'])).status).toBe(0);
  await connected(a, IDS);
});

afterAll(async () => {
  stopMinions();
  await cluster?.close();
  cable?.close();
  await db?.close();
});

describe.concurrent('a master does not join', () => {
  const refusal = async (member: Fleet) => {
    const { status, stderr } = await member.run('salt-master', []);
    expect(status).not.toBe(0);
    return stderr;
  };

  it('with the id of another', async () => {
    expect(await refusal(await cluster.configure('b'))).toMatch(/a running master with the id b on .*its own id/);
  });

  it('with another key pair', async () => {
    const stranger = await cluster.configure('stranger');
    stranger.write('master/pki/master.pem', generateKeyPair(2048).privatePem);
    expect(await refusal(stranger)).toContain('key pair is not that of the cluster test. Copy master.pem');
  });

  it('with keys from a time as a single master, which it keeps', async () => {
    const former = await cluster.configure('former');
    const asMember = readFileSync(join(former.masterDir, 'master'));
    former.write('master/pki/.brine_cluster', readFileSync(join(a.masterDir, 'pki/.brine_cluster')));
    former.configureMaster({});
    await (await former.startMaster()).stop();
    former.write('master/master', asMember);
    const path = former.write('master/pki/minions/old', cluster.keyPair.publicPem);
    expect(await refusal(former)).toMatch(/keys that the cluster lacks.*: old\..*store\.move_to_cluster/);
    expect(existsSync(path)).toBe(true);
  });
});

describe('a job', () => {
  it('reaches the minions of every master once, from any of them', async () => {
    const answers = await Promise.all([a, b, c].map((member, n) => member.salt(['swarm*', 'test.echo', `from${n}`])));
    expect(answers).toEqual([each('from0'), each('from1'), each('from2')]);
    expect(['from0', 'from1', 'from2'].map(runsOf)).toEqual([IDS, IDS, IDS]);
  });

  it('runs in batches, and from an orchestration', async () => {
    const { stdout } = await b.run('salt', ['-b', '1', 'swarm*', 'test.echo', 'batched']);
    expect([stdout.match(/^ +batched$/gm)?.length, runsOf('batched')]).toEqual([3, IDS]);
    a.write('states/orch.sls', "test.echo:\n  salt.function:\n    - tgt: 'swarm*'\n    - arg: [orchestrated]\n");
    expect((await c.run('salt-run', ['state.orchestrate', 'orch'])).status).toBe(0);
    expect(runsOf('orchestrated')).toEqual(IDS);
  });

  it('is gathered by salt-api', async () => {
    const api = new ApiFleet(a, apiPort);
    const server = await api.startApi();
    const login = { username: 'ci', password: 'the-secret', eauth: 'sharedsecret' };
    const response = await api.send({
      post: '/run',
      json: { ...login, client: 'local', tgt: 'swarm*', fun: 'test.ping' },
    });
    expect(await response.json()).toEqual({ return: [each(true)] });
    await server.stop();
  });

  it('is fetched from another master with --deliver-within', async () => {
    expect(await a.salt(['--deliver-within', '60', 'swarm*', 'test.echo', 'due'])).toEqual(each('due'));
    expect(runsOf('due')).toEqual(IDS);
  });

  it('has the same serial and key everywhere', async () => {
    const { shared } = await admitted('listener');
    const lines = await Promise.all([a, b].map(listenTo));
    await Promise.all(
      [a, b, c].map((member) => ask(member, 'master.start', dict({ tgt: 'swarm*', fun: 'test.ping' }))),
    );
    await waitFor('the jobs', () => lines.every(({ jobs }) => jobs(shared).length === 3));
    const [first, second] = lines.map(({ jobs }) => jobs(shared).map((it) => [it.get('serial'), it.get('jid')]));
    expect(first).toEqual(second);
    const serials = first?.map(([serial]) => serial as number) ?? [];
    expect(serials).toEqual([...new Set(serials)].sort((x, y) => x - y));
    for (const line of lines) line.close();
  });

  it('is given up at once for a minion that is connected nowhere', async () => {
    await ask(b, 'cluster.add_key', ['gone', cluster.keyPair.publicPem]);
    const absent = async () => {
      const job = dict({ tgt: ['gone', ...IDS], tgt_type: 'list', fun: 'test.ping' });
      return ((await ask(a, 'master.start', job)) as Dict).get('absent') as string[];
    };
    expect(await waitFor('the verdict', () => absent().then((ids) => ids.length > 0 && ids))).toEqual(['gone']);
    // It could be the one on a new line to another master.
    const line = await listenTo(c);
    expect(await absent()).toEqual([]);
    line.close();
    expect(await b.runner(['manage.present'])).toEqual(IDS);
  });
});

describe("a minion's requests", () => {
  let peer: WirePeer;
  const event = (tag: string, more: Fields = {}) => peer.prepare('_minion_event', { tag, data: {}, ...more });
  /** Once this is on a bus, so is all that was fired before. */
  const flush = async (tag: string) => {
    for (const member of [a, b, c]) await event(`${tag}/${member.retPort}`)(member);
    await Promise.all([a, b, c].flatMap((bus) => [a, b, c].map((from) => bus.event(`${tag}/${from.retPort}`))));
  };
  beforeAll(async () => {
    peer = await admitted('peer1');
  });

  it('take effect once, whichever masters get them, and show on every bus', async () => {
    const send = event('once');
    expect(await Promise.all([a, b, c, a].map((member) => send(member)))).toEqual([null, null, null, null]);
    await flush('after-once');
    expect([a, b, c].map((member) => eventsOn(member, 'once').length)).toEqual([1, 1, 1]);
  });

  it('publish once for a peer, with the same answer', async () => {
    const send = peer.prepare('minion_pub', { tgt: 'swarm*', fun: 'test.echo', arg: ['peered'] });
    const [first, second] = [(await send(a)) as Dict, (await send(b)) as Dict];
    expect(second.get('jid')).toBe(first.get('jid'));
    await waitFor(
      'the returns',
      async () => ((await peer.request('pub_ret', { jid: first.get('jid') })) as Dict).size === 3,
    );
    expect(runsOf('peered')).toEqual(IDS);
  });

  it('share grains and the mine', async () => {
    peer.fleet = a;
    await Promise.all([peer.pillar({ role: 'db' }), peer.prepare('_mine', { data: { ip: '10.0.0.1' } })(b)]);
    const found = await peer.prepare('_mine_get', { tgt: 'role:db', tgt_type: 'grain', fun: 'ip' })(c);
    expect(found).toEqual(dict({ peer1: '10.0.0.1' }));
  });

  it('lose none of the mine entries that reach several masters at once', async () => {
    const names = ['u', 'v', 'w', 'x', 'y', 'z'];
    const sends = names.map((name) => peer.prepare('_mine', { data: { [name]: 1 } }));
    await Promise.all(sends.map((send, n) => send([a, b, c][n % 3])));
    const found = (await peer.request('_mine_get', { tgt: 'peer1', fun: names })) as Dict;
    expect(found.keys().sort()).toEqual(names);
  });

  it('are refused when old, by a master that has seen none of them', async () => {
    const late = await admitted('late');
    const old = late.prepare('_minion_event', { tag: 'old', data: {}, ts: Math.floor(Date.now() / 1000) - 3600 });
    expect(await late.prepare('_minion_event', { tag: 'new', data: {} })(a)).toBe(null);
    // `c` knows the session from before the clock was read.
    expect(await old(c)).toBe('bad load');
    await flush('after-old');
    expect(eventsOn(a, 'old')).toEqual([]);
  });
});

describe('keys', () => {
  it('settle on one when two masters are offered two for one id', async () => {
    const pairs = [0, 1, 2].map((n) => [newPeer(a, `twin${n}`), newPeer(b, `twin${n}`)]);
    for (const twins of pairs) {
      const answers = await Promise.all(twins.map((twin) => twin.signIn()));
      expect(answers.toSorted()).toEqual([false, true]);
      await ask(c, 'cluster.catch_up');
      const [pending, denied] = [true, false].map((answer) => twins[answers.indexOf(answer)] as WirePeer);
      expect(readFileSync(keyFile(c, 'minions_pre', pending?.id ?? ''), 'utf8').trim()).toBe(pending?.publicPem.trim());
      expect(readFileSync(keyFile(c, 'minions_denied', denied?.id ?? ''), 'utf8').trim()).toBe(
        denied?.publicPem.trim(),
      );
    }
  });

  it('are not accepted by a file in the folder', async () => {
    const peer = newPeer(a, 'smuggled');
    a.write('master/pki/minions/smuggled', peer.publicPem);
    expect(await peer.signIn()).toBe(true);
    expect(existsSync(keyFile(a, 'minions', 'smuggled'))).toBe(false);
  });

  it('shut a deleted minion out everywhere, and from the next publication', async () => {
    const peer = await admitted('doomed');
    const ping = peer.prepare('_master_tops');
    expect(await ping(a)).toEqual(dict({}));
    const line = await listenTo(a);
    expect((await b.run('salt-key', ['-y', '-d', 'doomed'])).status).toBe(0);
    expect(await c.salt(['swarm*', 'test.echo', 'secret'])).toEqual(each('secret'));
    expect(line.jobs(peer.shared)).toEqual([]);
    expect([await ping(a), await ping(b), await ping(c)]).toEqual(['bad load', 'bad load', 'bad load']);
    line.close();
  });

  it('stop a request that was waiting when its key was deleted', async () => {
    const peer = await admitted('overtaken');
    let answer: Promise<unknown> | undefined;
    const unlock = await db.stall('brine_test.minion_requests', 'INSERT INTO minion_requests', () => {
      answer = peer.request('_minion_event', { tag: 'overtaken', data: {} });
    });
    await ask(c, 'cluster.change_keys', ['delete', [['accepted', [peer.id]]]]);
    await unlock();
    expect(await answer).toBe('bad load');
  });

  it('are revoked by their minion, made by the wheel, and rotated on request', async () => {
    const peer = await admitted('leaver');
    expect(await peer.request('revoke_auth')).toBe(true);
    const call = dict({ client: 'wheel', fun: 'key.gen_accept', arg: ['made'] });
    await ask(b, 'master.run', [call]);
    await ask(a, 'cluster.catch_up');
    expect(['leaver', 'made'].map((id) => existsSync(keyFile(a, 'minions', id)))).toEqual([false, true]);
    const before = await admitted('witness');
    const old = before.shared.keyText;
    requestKeyRotation(a.masterOptions());
    expect(await a.salt(['swarm*', 'test.ping'])).toEqual(each(true));
    await before.signIn();
    expect(before.shared.keyText).not.toBe(old);
  });

  it('are not in the database, if they are secret', async () => {
    const peer = await admitted('secretive');
    await peer.request('brine_shared_keys', { after: '' });
    const tables = await db.query("SELECT tablename FROM pg_tables WHERE schemaname = 'brine_test'");
    const rows = await Promise.all(
      tables.map(({ tablename }) => db.query(`SELECT t::text FROM brine_test.${tablename} t`)),
    );
    const dump = JSON.stringify(rows);
    expect(dump).toContain(peer.publicPem.split('\n')[2]);
    for (const text of [peer.session.keyText, peer.shared.keyText, cluster.keyPair.privatePem.split('\n')[12] ?? '']) {
      const forms = [text, Buffer.from(text).toString('hex'), Buffer.from(text, 'base64').toString('hex')];
      expect(forms.filter((form) => dump.includes(form))).toEqual([]);
    }
  });
});

describe('a master that loses the database', () => {
  it('announces a return whose commit it did not hear of', async () => {
    const peer = await admitted('unconfirmed');
    const jid = ((await ask(a, 'master.start', dict({ tgt: peer.id, fun: 'test.ping' }))) as Dict).get('jid');
    const send = peer.prepare('_return', { jid, fun: 'test.ping', return: true });
    let answer: Promise<unknown> | undefined;
    const unlock = await db.stall('brine_test.returns', 'INSERT INTO returns', () => (answer = send()));
    cable.cut();
    await unlock();
    const stored = `SELECT FROM brine_test.returns WHERE jid = '${jid}'`;
    await waitFor('the commit', async () => (await db.query(stored)).length > 0);
    cable.mend();
    expect([await answer, await send(b)]).toEqual([null, null]);
    await peer.request('_minion_event', { tag: 'after-unconfirmed', data: {} });
    await a.event('after-unconfirmed');
    expect(eventsOn(a, `salt/job/${jid}/ret/${peer.id}`)).toHaveLength(1);
  });

  // The two faults share one wait for `cluster_timeout`.
  it('sheds its minions, unlike one that stands still, sends nothing late, and comes back with the keys', async () => {
    const doomed = await admitted('removed-meanwhile');
    const line = await listenTo(c);
    const seen = a.events.length;
    const isB = (data: Dict) => data.get('id') === 'b';
    cable.cut();
    b.master?.child.kill('SIGSTOP');
    await ask(a, 'master.start', dict({ tgt: 'swarm*', fun: 'test.echo', arg: ['missed'] }));
    const [staleAt, logged] = [Date.now() + TIMEOUT_SECONDS * 1000, c.master?.stderr.length];
    await ask(a, 'cluster.change_keys', ['delete', [['accepted', [doomed.id]]]]);
    await a.event('brine/cluster/down', isB, seen).finally(() => b.master?.child.kill('SIGCONT'));
    await Promise.all([line.ended, a.event('brine/cluster/up', isB, seen)]);
    const refused = await c.run('salt', ['swarm*', 'test.echo', 'refused']);
    expect([refused.status === 0, refused.stdout + refused.stderr]).toEqual([
      false,
      expect.stringContaining('out of the cluster'),
    ]);
    expect((await c.run('salt-key', ['-y', '-d', 'made'])).stderr).toContain('need a running master that reaches');
    await waitFor('the move', () => IDS.every((id) => masterOf(id) !== addressOf(c)));
    expect(await a.salt(['swarm*', 'test.ping'])).toEqual(each(true));
    await waitFor('the job to age', () => Date.now() > staleAt);
    cable.mend();
    await waitFor('its return', () => c.master?.stderr.includes('back in the cluster', logged));
    expect(c.master?.stderr).toMatch(/Did not send out job \d+: it is older than cluster_timeout/);
    expect(existsSync(keyFile(c, 'minions', doomed.id))).toBe(false);
    expect(await c.salt(['swarm*', 'test.ping'])).toEqual(each(true));
    expect(b.master?.stderr).not.toContain('out of the cluster');
    expect([runsOf('refused'), runsOf('missed')]).toEqual([[], [...new Set(runsOf('missed'))]]);
  });

  it('reads all afresh if the feed has gone on without it', async () => {
    const doomed = await admitted('removed-unseen');
    cable.cut();
    await ask(a, 'cluster.change_keys', ['delete', [['accepted', [doomed.id]]]]);
    await db.query('DELETE FROM brine_test.cluster_feed WHERE key_ids IS NOT NULL');
    cable.mend();
    await c.master?.logged('has missed events of the cluster');
    await waitFor('the deletion', () => !existsSync(keyFile(c, 'minions', doomed.id)));
    await connected(c, IDS);
    expect(await c.salt(['swarm*', 'test.ping'])).toEqual(each(true));
  });
});

it('lets a killed master start again under its id, with the changes that it has missed', async () => {
  await b.master?.stop('SIGKILL');
  await ask(a, 'cluster.change_keys', ['reject', [['accepted', ['made']]]]);
  rmSync(keyFile(b, 'minions', IDS[0] ?? ''));
  expect((await b.run('salt-key', ['-l', 'acc'])).stderr).toContain('may be out of date');
  await b.startMaster();
  expect(['minions', 'minions_rejected'].map((folder) => existsSync(keyFile(b, folder, 'made')))).toEqual([
    false,
    true,
  ]);
  await connected(b, IDS);
  expect(await b.salt(['swarm*', 'test.ping'])).toEqual(each(true));
});
