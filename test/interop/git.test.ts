import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { join } from 'node:path';
import { processTree } from '@brine/host';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { Fleet } from '../support/fleet.ts';
import { commit, serveGit } from '../support/git.ts';
import { waitFor } from '../support/wait.ts';

const SECRET = 'planted-git-secret';
const PASSWORD = `${SECRET} $'"@:/`;
let fleet: Fleet;
let server: Awaited<ReturnType<typeof serveGit>>;
/** Those of the master and all that it started, whenever the server was asked for something. */
const commandLines = new Set<string>();

const tunnels: string[] = [];
/** It leads only to the git server, whichever host is asked for. */
const proxy = createServer().on('connect', (request, client) => {
  tunnels.push(request.url as string);
  const upstream = connect(Number(server.host.split(':')[1]), '127.0.0.1');
  client.write('HTTP/1.1 200 OK\r\n\r\n');
  for (const socket of [client, upstream]) socket.on('error', () => {});
  client.pipe(upstream).pipe(client);
});

const repository = (name: string) => join(fleet.root, 'repositories', name);
const salt = async (...args: string[]) => (await fleet.salt(['-t', '60', 'web', ...args])).web;
const alert = (state: string, subject: string, since = 0) =>
  fleet.event(`brine/alert/git_remote_down/${state}`, (data) => String(data.get('subject')).endsWith(subject), since);

function noteCommandLines() {
  for (const pid of processTree(fleet.master?.child.pid as number)) {
    try {
      commandLines.add(readFileSync(`/proc/${pid}/cmdline`, 'utf8'));
    } catch {
      // It has ended.
    }
  }
}

beforeAll(async () => {
  fleet = await Fleet.create();
  commit(repository('states'), { motd: 'one' });
  commit(repository('pillar'), { 'top.sls': "base: {'*': [main]}", 'main.sls': 'version: 1' });
  commit(repository('timed'), { timed: 'one' });
  server = await serveGit(join(fleet.root, 'repositories'), `deploy:${PASSWORD}`, noteCommandLines);
  commit(repository('proxied'), { proxied: 'through' });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  const trusting = [{ ssl_verify: false }];
  fleet.configureMaster({
    fileserver_backend: ['gitfs'],
    fileserver_events: true,
    gitfs_update_interval: 3600,
    git_pillar_update_interval: 3600,
    gitfs_user: 'deploy',
    gitfs_password: PASSWORD,
    gitfs_remotes: [
      { [`https://${server.host}/states`]: [...trusting, { name: 'states' }] },
      { [repository('timed')]: [{ update_interval: 1 }] },
      { [`https://${server.host}/proxied`]: [...trusting, { proxy: `http://127.0.0.1:${proxy.address().port}` }] },
      `https://${server.host}/unverified`,
      { [`https://deploy:wrong/${SECRET}@${server.host}/refused`]: trusting },
    ],
    ext_pillar: [
      { git: [{ [`master https://deploy:${encodeURIComponent(PASSWORD)}@${server.host}/pillar`]: trusting }] },
    ],
    master_tops: { ext_nodes: `sh ${fleet.write('nodes', 'echo "classes: [for-$1]"')}` },
  });
  await fleet.startMaster();
  await fleet.join('web');
});
afterAll(() => Promise.all([fleet?.close(), server?.close(), proxy.close()]));

it('serves files and pillar that it fetched with a password', async () => {
  expect(await salt('cp.get_file_str', 'salt://motd')).toBe('one');
  expect(await salt('pillar.raw')).toEqual({ version: 1 });
});

it('raises an alert for an unknown certificate, and for a wrong password', async () => {
  expect((await alert('firing', '/unverified')).get('summary')).toMatch(/no copy of it: .*certificate/);
  expect((await alert('firing', '/refused')).get('summary')).toMatch(/Authentication failed/);
});

it('goes through the proxy of a remote', async () => {
  expect(await salt('cp.get_file_str', 'salt://proxied')).toBe('through');
  expect(new Set(tunnels)).toEqual(new Set([server.host]));
});

it('fetches by the clock, and announces it', async () => {
  const since = fleet.events.length;
  commit(repository('timed'), { timed: 'two' }, 'dev');
  await waitFor('the branch', async () => (await fleet.runner(['fileserver.envs'])).includes('dev'));
  expect(await salt('cp.get_file_str', 'salt://timed', 'dev')).toBe('two');
  for (const changed of [true, false])
    await fleet.event('salt/fileserver/gitfs/update', (data) => data.get('changed') === changed, since);
});

it('fetches pillar on demand', async () => {
  const id = `master https://${server.host}/pillar`;
  expect(await fleet.runner(['git_pillar.update'])).toEqual({ [id]: null });
  commit(repository('pillar'), { 'main.sls': 'version: 2' });
  expect(await fleet.runner(['git_pillar.update', 'branch=master'])).toEqual({ [id]: true });
  expect(await salt('pillar.items', 'unmask=True')).toEqual({ version: 2 });
});

it('holds a state run to one commit, in parallel states too', async () => {
  const [started, go] = [join(fleet.root, 'started'), join(fleet.root, 'go')];
  const copy = (name: string, more = '') =>
    `${join(fleet.root, name)}: {file.managed: [source: 'salt://motd', require: [cmd: wait]${more}]}\n`;
  const wait = `wait: {cmd.run: [name: 'touch ${started}; until [ -e ${go} ]; do sleep 0.05; done', timeout: 100]}\n`;
  commit(repository('states'), { 'for-web.sls': wait + copy('serial') + copy('parallel', ', parallel: true') });
  expect(await fleet.runner(['fileserver.update', 'remotes=states'])).toBe(true);
  const run = salt('state.highstate');
  await waitFor('the run to start', () => existsSync(started));
  commit(repository('states'), { motd: 'two' });
  await fleet.runner(['fileserver.update', 'remotes=states']);
  expect(await salt('cp.get_file_str', 'salt://motd')).toBe('two');
  writeFileSync(go, '');
  await run;
  expect(['serial', 'parallel'].map((name) => readFileSync(join(fleet.root, name), 'utf8'))).toEqual(['one', 'one']);
});

it('stops a highstate when ext_nodes fails', async () => {
  fleet.write('nodes', 'exit 1');
  expect(await salt('state.highstate')).toEqual([expect.stringContaining('master_tops failed')]);
});

it('serves the last good copy while a remote is down, with an alert', async () => {
  const since = fleet.events.length;
  server.isDown = true;
  expect(await fleet.runner(['fileserver.update', 'remotes=states'])).toBe(false);
  expect((await fleet.run('salt-run', ['--strict', 'git_pillar.update'])).status).toBe(1);
  expect((await alert('firing', '/states', since)).get('summary')).toMatch(/last good copy.*503/);
  expect(await salt('cp.get_file_str', 'salt://motd')).toBe('two');
  expect(await salt('pillar.items', 'unmask=True')).toEqual({ version: 2 });
  server.isDown = false;
  await fleet.runner(['fileserver.update', 'remotes=states']);
  await alert('resolved', '/states', since);
});

it('minds the lock of an operator, and not those that a crash left', async () => {
  const update = () => fleet.runner(['fileserver.update', 'remotes=states']);
  expect((await fleet.runner(['fileserver.lock', 'remote=*/states'])).locked).toHaveLength(1);
  commit(repository('states'), { motd: 'three' });
  expect(await update()).toBe(false);
  const remotes = join(fleet.masterDir, 'cache/brine-git/gitfs/remotes');
  const isOurs = (name: string) =>
    spawnSync('grep', ['-qs', 'operator', join(remotes, name, 'update.lk')]).status === 0;
  const folder = join(remotes, readdirSync(remotes).find(isOurs) as string);
  expect((await fleet.runner(['cache.clear_git_lock', 'gitfs', '*/states'])).cleared).toHaveLength(1);
  writeFileSync(join(folder, 'update.lk'), `${process.pid} 1`);
  writeFileSync(join(folder, 'repository/refs/remotes/origin/master.lock'), '');
  expect(await update()).toBe(true);
  expect(await salt('cp.get_file_str', 'salt://motd')).toBe('three');
});

it('fetches again after its cache is cleared', async () => {
  expect(await fleet.runner(['fileserver.clear_cache'])).toHaveProperty('cleared');
  expect(await salt('cp.get_file_str', 'salt://motd')).toBe('three');
});

it('keeps the passwords out of process lists, logs, events and the cache', () => {
  expect([...commandLines].filter((line) => line.includes('\0fetch\0')).length).toBeGreaterThan(0);
  expect(fleet.master?.stderr).toContain('Cannot fetch');
  const events = fleet.events.map(({ data }) => data.values().map(String).join());
  expect([...commandLines, fleet.master?.stderr, ...events].join()).not.toContain(SECRET);
  expect(spawnSync('grep', ['-rl', SECRET, fleet.masterDir]).stdout.toString()).toBe(`${fleet.masterDir}/master\n`);
});

it.each([
  [{ 'http://127.0.0.1:1/a': [{ user: 'u' }, { password: 'p' }] }, /would travel unencrypted/],
  [{ 'https://u:hidden@127.0.0.1:1/a': [{ mountpont: 'x' }] }, /'https:..127.0.0.1:1.a': .* Did you mean 'mountpoint'/],
])('does not start with the remote %j', async (remote, message) => {
  const other = await Fleet.create({ fileserver_backend: ['gitfs'], gitfs_remotes: [remote] });
  await expect(other.startMaster().finally(() => other.close())).rejects.toThrow(message);
});
