import { execFile, execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { which } from '@brine/host';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { ApiFleet } from '../support/api.ts';
import { type Fleet, freePort } from '../support/fleet.ts';

let api: ApiFleet;
let fleet: Fleet;

beforeAll(async () => {
  api = await ApiFleet.create({ nodegroups: { front: 'web*' }, timeout: 30 });
  fleet = api.fleet;
  fleet.write('states/motd.sls', 'motd: test.nop\n');
  await fleet.startMaster();
  await Promise.all([api.startApi(), fleet.join('web1')]);
});
afterAll(() => fleet?.close());

async function pepper(url, ...args) {
  const program = which('salt-pepper') ?? which('pepper');
  if (!program) throw new Error('pepper is missing. Run: apt-get install salt-pepper');
  const env = {
    ...process.env,
    SALTAPI_URL: url,
    SALTAPI_EAUTH: 'file',
    SALTAPI_USER: 'admin',
    SALTAPI_PASS: 'admin-pw',
    PEPPERCACHE: join(fleet.root, 'pepper'),
  };
  return (await promisify(execFile)(program, ['-c', '/dev/null', ...args], { env })).stdout;
}

it("lets Salt's own salt log in, make a token that ours takes, and be refused", async () => {
  const login = ['-a', 'file', '--username=web', '--password=web-pw'];
  expect(await fleet.salt([...login, '-T', 'web1', 'test.echo', 'hi'], '3008')).toEqual({ web1: 'hi' });
  expect(await fleet.salt(['-a', 'file', 'web1', 'test.ping'])).toEqual({ web1: true });
  await fleet.event(
    'brine/audit/publish/allowed',
    (data) => data.get('user') === 'web' && data.get('fun') === 'test.echo',
  );
  // With a token on disk, Salt would use the root key.
  rmSync(join(fleet.root, 'token'));
  const refused = await fleet.run('salt', [...login, 'web1', 'grains.items'], '3008');
  expect(refused.stdout + refused.stderr).toContain('Authorization error occurred.');
});

it("lets Salt's own salt-run log in", async () => {
  const words = ['--auth=file', '--username=admin', '--password=admin-pw', 'test.arg', '1', 'a=b'];
  expect(await fleet.runner(words, '3008')).toEqual({ args: [1], kwargs: { a: 'b' } });
});

it('serves pepper', async () => {
  const returned = async (...args) => JSON.parse(await pepper(api.url, ...args)).return;
  expect(await returned('-T', '-G', 'id:web1', 'test.echo', 'hi')).toEqual([{ web1: 'hi' }]);
  expect(await returned('--run-uri', '--client=runner', 'test.arg', 'a=1')).toEqual([{ args: [], kwargs: { a: '1' } }]);
  expect((await returned('--client=wheel', 'key.list_all'))[0].data.return.minions).toEqual(['web1']);
  expect(await returned('--batch=1', '*', 'test.ping')).toEqual([{ web1: true }]);
  await expect(pepper(api.url, '--password=wrong', '*', 'test.ping')).rejects.toMatchObject({ code: 1 });
});

it('answers each call that SaltGUI makes', async () => {
  const call = async (command) => {
    const response = await api.send({
      as: 'admin',
      post: '/',
      accept: 'application/json',
      text: JSON.stringify(command),
    });
    return (await response.json()).return[0];
  };
  const onMinion = async (fun, more = {}) =>
    (await call({ client: 'local', fun, tgt_type: 'list', tgt: 'web1', ...more })).web1;
  const runner = (fun, more = {}) => call({ client: 'runner', fun, ...more });
  const wheel = async (fun, more = {}) => (await call({ client: 'wheel', fun, ...more })).data.return;
  const asData = { kwarg: { return_yaml: false } };
  const isData = (value) => value === null || typeof value === 'object';

  expect((await onMinion('grains.items')).id).toBe('web1');
  for (const fun of ['pillar.items', 'pillar.obfuscate', 'mine.valid', 'test.providers'])
    expect(await onMinion(fun)).toSatisfy(isData, fun);
  for (const fun of ['beacons.list', 'beacons.list_available', 'schedule.list'])
    expect(await onMinion(fun, asData)).toSatisfy(isData, fun);
  expect(await onMinion('mine.get', { arg: ['*', 'x'] })).toEqual({});
  const version = await onMinion('test.version', { tgt: 'N@front', tgt_type: 'compound', full_return: true });
  expect(version).toMatchObject({ ret: expect.stringMatching(/^3008/), retcode: 0 });
  expect((await runner('jobs.list_job', { jid: version.jid })).Minions).toEqual(['web1']);
  expect(Object.keys(await runner('jobs.list_jobs', { search_function: ['test.version'] }))).toEqual([version.jid]);
  expect(await runner('jobs.active')).toEqual({});
  expect((await runner('cache.grains', { tgt: '*' })).web1.id).toBe('web1');
  expect(await runner('cache.pillar', { tgt: '*' })).toEqual({ web1: {} });
  expect(Object.keys(await runner('manage.versions'))).toEqual(['Up to date', 'Master']);
  expect(JSON.stringify(await runner('state.orchestrate_show_sls', { arg: ['*'] }))).toContain('"motd"');
  expect((await wheel('config.values')).nodegroups).toEqual({ front: 'web*' });
  expect((await wheel('key.list_all', { match: '*' })).minions).toEqual(['web1']);
  expect((await wheel('key.finger', { match: '*' })).minions.web1).toMatch(/^[0-9a-f:]{95}$/);
  expect(await wheel('minions.connected')).toEqual(['web1']);
});

it('serves TLS below a prefix, to the users that api_acl lets in from here', async () => {
  const [port, ssl_key, ssl_crt] = [await freePort(), join(fleet.root, 'key.pem'), join(fleet.root, 'cert.pem')];
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost'.split(' ');
  execFileSync('openssl', [...request, '-keyout', ssl_key, '-out', ssl_crt], { stdio: 'ignore' });
  const api_acl = { users: { admin: ['127.0.0.1'], '*': ['192.0.2.1'] } };
  api.configure(
    { log_level: 'info', api_pidfile: '/tls.pid' },
    { port, disable_ssl: false, ssl_crt, ssl_key, root_prefix: '/salt', api_acl },
  );
  await fleet.start('brine', 'salt-api', ['-c', fleet.masterDir]).logged('is ready');
  const ping = (...args) =>
    pepper(`https://127.0.0.1:${port}/salt/`, '--ignore-ssl-errors', ...args, 'web1', 'test.ping');
  expect(JSON.parse(await ping()).return).toEqual([{ web1: true }]);
  await expect(ping('--username=web', '--password=web-pw')).rejects.toMatchObject({ code: 1 });
  await fleet.event('brine/audit/login/denied', (data) => data.get('user') === 'web');
});
