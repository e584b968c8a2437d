import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { type Flavour, Fleet } from '../support/fleet.ts';
import { commit } from '../support/git.ts';
import { installed } from '../support/servers.ts';

const STATES = `
{% set top = opts.root_dir ~ '/managed' %}
config:
  file.managed: [name: '{{ top }}/app.conf', source: 'salt://app/conf.jinja', template: jinja, makedirs: true, mode: '0600']
key:
  file.managed: [name: '{{ top }}/key', contents_pillar: 'app:key']
tree:
  file.recurse: [name: '{{ top }}/tree', source: 'salt://lib/tree', clean: true, file_mode: keep]
restart:
  cmd.run: [name: 'true', onchanges: [file: config, file: key, file: tree]]
`;

let fleet: Fleet;
let saltsJob: { jid: string; ret: unknown };
const keys = () => join(fleet.masterDir, 'gpgkeys');
const gpg = (args: string[], input = '') =>
  execFileSync(installed('/usr/bin/gpg', 'gnupg'), ['--homedir', keys(), '--batch', '-q', ...args], {
    input,
    encoding: 'utf8',
  });
const encrypted = (text: string) => JSON.stringify(gpg(['--armor', '--encrypt', '-r', 'master'], text));

async function swapTo(flavour: Flavour) {
  await Promise.all([fleet.minions.get('web')?.stop('SIGKILL'), fleet.master?.stop('SIGKILL')]);
  await fleet.startMaster(flavour);
  await fleet.join('web', flavour);
}

/** The states that changed something. All must have succeeded. */
async function highstate() {
  const { web } = await fleet.salt(['-t', '120', 'web', 'state.highstate']);
  const states = Object.values(web) as { __id__: string; result: boolean; changes: object }[];
  expect(
    states.map(({ result }) => result),
    JSON.stringify(web),
  ).toEqual([true, true, true, true]);
  return {
    ret: web,
    changed: states.filter(({ changes }) => Object.keys(changes).length > 0).map((state) => state.__id__),
  };
}

beforeAll(async () => {
  fleet = await Fleet.create();
  const [states, lib, pillar] = ['states', 'lib', 'pillar'].map((name) => join(fleet.root, 'git', name));
  mkdirSync(keys(), { mode: 0o700 });
  gpg(['--passphrase', '', '--quick-generate-key', 'master', 'future-default']);
  commit(states, {
    'salt/app/init.sls': STATES,
    'salt/app/conf.jinja': 'password={{ pillar.app.password }}\n',
  });
  commit(lib, { 'tree/a': 'a\r\n', 'tree/deep/b': 'b' });
  const secrets = `#!yaml|gpg\napp: {password: ${encrypted('pässword\n')}, key: ${encrypted('one\ntwo\n')}}`;
  commit(pillar, { 'top.sls': "base: {'*': [app]}", 'app.sls': secrets });
  fleet.configureMaster({
    fileserver_backend: ['gitfs'],
    master_tops: { ext_nodes: `sh ${fleet.write('nodes', 'echo "classes: [app]"')}` },
    gitfs_provider: 'gitpython',
    git_pillar_provider: 'gitpython',
    gitfs_remotes: [
      { [`file://${states}`]: [{ root: 'salt' }] },
      { [`file://${lib}`]: [{ mountpoint: 'salt://lib' }] },
    ],
    ext_pillar: [{ git: [`master file://${pillar}`] }],
  });
});
afterAll(async () => {
  execFileSync('gpgconf', ['--homedir', keys(), '--kill', 'all']);
  await fleet.close();
});

it('starts on Salt, from git and with an encrypted pillar', async () => {
  await swapTo('3008');
  await fleet.runner(['fileserver.update'], '3008');
  const since = fleet.events.length;
  const { ret, changed } = await highstate();
  expect(changed.sort()).toEqual(['config', 'key', 'restart', 'tree']);
  expect(readFileSync(join(fleet.root, 'web/managed/app.conf'), 'utf8')).toBe('password=pässword\n');
  const event = await fleet.event(/\/ret\/web$/, (data) => data.get('fun') === 'state.highstate', since);
  saltsJob = { jid: event.get('jid') as string, ret };
});

it('finds nothing in the way', async () => {
  const report = await fleet.runner(['migrate.check']);
  expect(report.summary).toMatchObject({ python: 0, unsupported: 0 });
  expect(report.native.state['file.recurse'].at).toEqual([`file://${fleet.root}/git/states app/init.sls:8`]);
  expect(report.native.renderer).toHaveProperty('gpg');
});

it('moves the master to Brine with no change', async () => {
  await fleet.master?.stop('SIGKILL');
  await fleet.startMaster('brine');
  await fleet.answering(['web']);
  expect((await highstate()).changed).toEqual([]);
});

it('moves the minion to Brine with no change', async () => {
  await fleet.minions.get('web')?.stop('SIGKILL');
  await fleet.join('web', 'brine');
  expect((await highstate()).changed).toEqual([]);
});

it("imports Salt's jobs, once", async () => {
  const counts = await fleet.runner(['migrate.import_jobs']);
  expect([counts.jobs > 0, counts.returns > 0, counts.unreadable]).toEqual([true, true, 0]);
  const job = await fleet.runner(['jobs.list_job', `'${saltsJob.jid}'`]);
  expect(job).toMatchObject({
    Function: 'state.highstate',
    Minions: ['web'],
    Result: { web: { return: saltsJob.ret } },
  });
  expect(await fleet.runner(['migrate.import_jobs'])).toEqual({ jobs: 0, returns: 0, unreadable: 0 });
});

it('moves back to Salt with no change', async () => {
  await swapTo('3008');
  expect((await highstate()).changed).toEqual([]);
});
