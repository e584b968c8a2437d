import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { get } from 'node:http';
import { join } from 'node:path';
import { dumpJson } from '@brine/values';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { API_FIXTURES, type ApiFleet, apiCases, startForCases } from '../support/api.ts';
import type { Fleet, Started } from '../support/fleet.ts';
import { waitFor } from '../support/wait.ts';

const recorded = JSON.parse(readFileSync(join(API_FIXTURES, 'recorded.json'), 'utf8')).cases;
const PING = { client: 'local', tgt: 'web1', fun: 'test.ping' };
const login = (username, password = `${username}-pw`) => ({
  post: '/login',
  json: { eauth: 'file', username, password },
});
let api: ApiFleet;
let daemon: Started;
let fleet: Fleet;

beforeAll(async () => {
  ({ api, daemon } = await startForCases('brine', 'brine'));
  fleet = api.fleet;
});
afterAll(() => fleet?.close());

const audited = async (tag, user, since = 0) =>
  JSON.parse(dumpJson(await fleet.event(`brine/audit/${tag}`, (data) => data.get('user') === user, since)));

async function watch(token) {
  const stream = { text: '', hasEnded: false };
  const response = await api.send({ get: '/events', headers: { Cookie: `session_id=${token}` } });
  expect(response.headers.get('content-type')).toMatch(/^text\/event-stream/);
  const read = async () => {
    for await (const chunk of response.body.pipeThrough(new TextDecoderStream())) stream.text += chunk;
  };
  read()
    .catch(() => {})
    .finally(() => (stream.hasEnded = true));
  return stream;
}

const newToken = async (name) => (await api.send(login(name))).headers.get('x-auth-token');

describe("answers as Salt's rest_cherrypy does", () => {
  it.each(Object.entries(apiCases()))('%s', async (name, request) => {
    const { why: _, ...different } = request.differs ?? {};
    expect(await api.observe(request)).toEqual({ ...recorded[name], ...different });
  });
});

it('audits logins, jobs, runners, hooks and refusals, without arguments or secrets', async () => {
  const from = { address: '127.0.0.1', eauth: 'file' };
  expect(await audited('login/allowed', 'admin')).toMatchObject({ ...from, action: 'login', outcome: 'allowed' });
  expect(await audited('login/failed', 'admin')).toMatchObject(from);
  expect(await audited('publish/allowed', 'admin')).toMatchObject({
    fun: 'test.ping',
    tgt: '*',
    jid: expect.any(String),
  });
  expect(await audited('publish/denied', 'web')).toMatchObject({ ...from, fun: 'test.ping', tgt: '*' });
  expect(await audited('runner/denied', 'web')).toMatchObject({ fun: 'test.arg' });
  expect(await audited('wheel/allowed', 'web')).toMatchObject({ fun: 'key.list_all' });
  expect(await audited('hook/allowed', 'admin')).toMatchObject({ tag: 'salt/netapi/hook/build/done' });
  expect(await audited('logout/allowed', 'web')).toMatchObject(from);
  const everything = [
    ...fleet.events.map(({ data }) => dumpJson(data, { default: String })),
    fleet.master.stderr,
    daemon.stderr,
  ].join();
  for (const secret of ['admin-pw', 'web-pw', 'the-secret', await api.tokenOf('admin')])
    expect(everything).not.toContain(secret);
});

it('does nothing for any client without valid credentials', async () => {
  const since = fleet.events.length;
  const clients = (await (await api.send({ get: '/' })).json()).clients;
  expect(clients).toHaveLength(8);
  for (const client of clients) {
    for (const proof of [{}, { token: 'ab'.repeat(32) }, { token: '../../master' }, { key: 'x', user: 'root' }]) {
      const command = { client, tgt: '*', fun: client.startsWith('wheel') ? 'key.list_all' : 'test.arg', ...proof };
      expect((await api.send({ post: '/run', json: command })).status).toBe(401);
    }
  }
  expect(fleet.events.slice(since).filter(({ tag }) => tag.startsWith('salt/'))).toEqual([]);
});

it('has no SSH client, whose options could start a command', async () => {
  const json = { client: 'ssh', tgt: '*', fun: 'test.ping', ssh_options: ['ProxyCommand=false'] };
  const response = await api.send({ token: await newToken('admin'), post: '/', json });
  expect([response.status, await response.text()]).toEqual([400, expect.stringContaining('Invalid client')]);
});

it('holds a limited user to the minions that were checked, and out of the jobs of others', async () => {
  const [token, since] = [await newToken('web'), fleet.events.length];
  const byGrain = { client: 'local', tgt: 'role:db', tgt_type: 'grain', fun: 'grains.get', arg: ['role'] };
  expect(await (await api.send({ token, post: '/', json: byGrain })).json()).toEqual({ return: [{ db1: 'db' }] });
  const job = await fleet.event(/^salt\/job\/\d+\/new$/, undefined, since);
  expect([job.get('tgt'), job.get('tgt_type'), job.get('user')]).toEqual([['db1'], 'list', 'web']);
  expect((await api.send({ token, post: '/', json: { ...PING, jid: '20990101000000000001' } })).status).toBe(401);
});

it("keeps a limited user from a returner's settings, and from searching pillar with find_job", async () => {
  const token = await newToken('web');
  const filename = join(fleet.root, 'written.json');
  const toFile = { ret: 'rawfile_json', ret_kwargs: { filename } };
  const send = (json, as = { token }) => api.send({ ...as, post: '/', json: { ...PING, ...json } });
  expect((await send(toFile)).status).toBe(401);
  const query = { client: 'local_async', fun: 'saltutil.find_job', arg: ['1'] };
  expect((await send({ ...query, tgt: 'role:d*', tgt_type: 'grain' })).status).toBe(401);
  const [{ jid }] = (await (await send({ ...query, tgt: 'db1', ret_kwargs: { filename } })).json()).return;
  expect((await fleet.event(`salt/job/${jid}/publish`)).has('ret_kwargs')).toBe(false);
  await send(toFile, { as: 'admin' });
  await waitFor("the admin's returner", () => existsSync(filename));
});

it("gives the master's config to its caller, and neither to the bus nor to the job cache", async () => {
  const wheel = async (fun) =>
    (await (await api.send({ as: 'admin', post: '/', json: { client: 'wheel', fun } })).json()).return[0];
  const { tag, data } = await wheel('config.values');
  expect(data.return.sharedsecret).toBe('the-secret');
  expect((await fleet.event(`${tag}/ret`)).get('return')).toBe('**********');
  const stored = await (await api.send({ token: await newToken('web'), get: `/jobs/${data.jid}` })).text();
  expect([stored.includes('wheel.config.values'), stored.includes('the-secret')]).toEqual([true, false]);
  expect((await wheel('minions.connected')).data.return).toEqual(['db1', 'web1']);
});

it('streams events, with webhooks among them, until the session ends', async () => {
  const token = await newToken('admin');
  const stream = await watch(token);
  await api.send({ token, post: '/hook/a/b', form: 'x=1', headers: { 'x-github-event': 'push' } });
  const [, line] = await waitFor('the hook', () => /\ntag: salt\/netapi\/hook\/a\/b\ndata: (.*)\n\n/.exec(stream.text));
  expect(stream.text).toMatch(/^retry: 400\n/);
  expect(JSON.parse(line)).toMatchObject({
    tag: 'salt/netapi/hook/a/b',
    data: { body: 'x=1', post: { x: '1' }, headers: { 'X-Github-Event': 'push' } },
  });
  expect((await api.send({ token, post: '/hook/a%0Adata: x', json: {} })).status).toBe(400);
  await api.send({ token, post: '/logout' });
  await waitFor('the stream to end', () => stream.hasEnded);
});

it('disconnects a client that does not read its events', async () => {
  const headers = { 'X-Auth-Token': await api.tokenOf('admin') };
  const stalled = await new Promise((resolve) => get(`${api.url}/events`, { headers }, resolve));
  const dropped = async () =>
    (await (await api.send({ as: 'admin', get: '/stats' })).json()).Brine['Event Streams Dropped'];
  const text = 'x'.repeat(1_000_000);
  await waitFor('the drop', async () => (await api.send({ as: 'admin', post: '/hook/big', text })).ok && dropped());
  stalled.on('error', () => {}).destroy();
  expect((await api.send({ as: 'admin', post: '/hook/big', text: text + text })).status).toBe(413);
});

it('takes the cookie only from its own pages and from programs', async () => {
  const cookie = (await api.send(login('admin'))).headers.get('set-cookie');
  expect(cookie).toMatch(/^session_id=[0-9a-f]{64}; .*HttpOnly; SameSite=Strict/);
  const status = async (headers) =>
    (await api.send({ post: '/', json: PING, headers: { Cookie: cookie.split(';')[0], ...headers } })).status;
  expect([
    await status({}),
    await status({ Origin: api.url }),
    await status({ 'Sec-Fetch-Site': 'same-origin' }),
  ]).toEqual([200, 200, 200]);
  for (const headers of [{ Origin: 'http://127.0.0.1:1' }, { Origin: 'null' }, { 'Sec-Fetch-Site': 'same-site' }]) {
    expect(await status(headers)).toBe(403);
  }
  expect((await api.send({ ...login('admin'), headers: { Origin: 'null' } })).headers.get('set-cookie')).toBeNull();
});

it('keeps text as text in an error, and static files within their folder', async () => {
  const page = await (await api.send({ as: 'admin', post: '/', json: { client: '<img src=x>' } })).text();
  expect([page.includes('<img'), page.includes('img src=x')]).toEqual([false, true]);
  for (const path of ['..%2Findex.html', '..%2F..%2Fpasswords', '%00']) {
    expect((await api.send({ get: `/static/${path}` })).status).toBe(404);
  }
});

it('makes a key pair as a tar file, once', async () => {
  const request = { post: '/keys', form: 'mid=new1&eauth=file&username=admin&password=admin-pw' };
  const input = Buffer.from(await (await api.send(request)).arrayBuffer());
  const unpacked = (name) => execFileSync('tar', ['-xO', name], { input, encoding: 'utf8' });
  expect(unpacked('minion.pub')).toBe(readFileSync(join(fleet.masterDir, 'pki/minions/new1'), 'utf8'));
  expect(unpacked('minion.pem')).toContain('PRIVATE KEY');
  expect((await api.send(request)).status).toBe(409);
});

it('stops looking at passwords after five failures, for that user only', async () => {
  await Promise.all(Array.from({ length: 5 }, () => api.send(login('idle', 'wrong'))));
  const refused = await api.send(login('idle'));
  expect([refused.status, Number(refused.headers.get('retry-after')) > 200]).toEqual([429, true]);
  expect((await api.send({ post: '/run', json: { ...PING, ...login('idle').json } })).status).toBe(429);
  expect(await audited('login/throttled', 'idle')).toMatchObject({ address: '127.0.0.1' });
  expect((await api.send(login('admin'))).status).toBe(200);
});

it('lets salt, salt-run and salt-key log in, and keep a token', async () => {
  const run = (command, args, input) =>
    fleet.run(command, ['--auth=file', '--out=json', '--out-indent=-1', ...args], 'brine', input);
  expect((await run('salt', ['-T', 'web1', 'test.ping'], 'web\nweb-pw\n')).stdout).toBe('{"web1": true}\n');
  expect(await run('salt', ['db1', 'test.ping'])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('No rule permits this'),
  });
  expect((await run('salt-run', ['jobs.lookup_jid', '20990101000000000001'])).stdout).toBe('{"web1": "kept"}\n');
  expect((await run('salt-key', ['-y', '-d', 'new1'])).status).toBe(1);
  const deleted = await run('salt-key', ['--username=admin', '-d', 'new1'], 'admin-pw\ny\n');
  expect(deleted.stderr).toContain('Key for minion new1 deleted.');
  expect(await audited('wheel/denied', 'web')).toBeTruthy();
});

it('keeps sessions and streams through a restart of the master, which applies its new rules', async () => {
  const stream = await watch(await api.tokenOf('admin'));
  const web = await newToken('web');
  await fleet.master.stop();
  expect((await api.send({ as: 'admin', get: '/keys' })).status).toBe(503);
  const rules = { '^filename': join(fleet.root, 'passwords'), admin: ['@wheel', '@events'] };
  api.configure({ external_auth: { file: rules }, token_expire_user_override: { file: ['admin'] } });
  await fleet.startMaster();
  expect([
    (await api.send({ as: 'admin', get: '/keys' })).status,
    (await api.send({ token: web, get: '/keys' })).status,
  ]).toEqual([200, 401]);
  await waitFor(
    'events again',
    async () => (await api.send({ as: 'admin', post: '/hook/back' })) && stream.text.includes('hook/back'),
  );
});

it('ends a token when it expires', async () => {
  const logIn = async (name) =>
    (await (await api.send({ post: '/login', json: { ...login(name).json, token_expire: 0.2 } })).json()).return[0];
  const [short, usual] = [await logIn('admin'), await logIn('web')];
  expect(Math.round(usual.expire - usual.start)).toBe(43_200);
  await waitFor('the expiry', () => Date.now() > short.expire * 1000);
  for (const client of (await (await api.send({ get: '/' })).json()).clients) {
    const command = { client, tgt: '*', fun: client.startsWith('wheel') ? 'key.list_all' : 'test.arg' };
    expect((await api.send({ post: '/run', json: { ...command, token: short.token } })).status).toBe(401);
  }
});
