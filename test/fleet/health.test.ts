import { once } from 'node:events';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { dirname, join } from 'node:path';
import { fireEvents } from '@brine/events';
import { dict } from '@brine/values';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { Fleet } from '../support/fleet.ts';
import { askMaster, connected, plain } from '../support/health.ts';
import { waitFor } from '../support/wait.ts';
import { WirePeer } from '../support/wire-peer.ts';

let fleet: Fleet;
let config: Record<string, unknown>;
const path = (name: string) => join(fleet.root, name);

/** A returner's server that can be made to keep its caller waiting. */
const hook = { held: undefined as ServerResponse[] | undefined, received: '' };
const hookServer = createServer((request, response) => {
  request.on('data', (text) => (hook.received += text));
  request.on('end', () => (hook.held ? hook.held.push(response) : response.end()));
});

/** A template that does not finish while the file `gate` exists. */
const gated = (gate: string) => `{% do salt['cmd.shell']('while [ -e ${path(gate)} ]; do sleep 0.1; done') %}\n`;

beforeAll(async () => {
  await once(hookServer.listen(0, '127.0.0.1'), 'listening');
  fleet = await Fleet.create();
  config = {
    worker_threads: 1,
    loop_interval: 1,
    presence_events: true,
    event_return: ['rawfile_json', 'webhook'],
    event_return_whitelist: ['brine/alert/*', 'brine/health', 'note'],
    'rawfile_json.filename': path('events.json'),
    'webhook.url': `http://127.0.0.1:${(hookServer.address() as AddressInfo).port}/`,
    reactor: [{ flood: [fleet.write('flood.sls', gated('reactor-gate'))] }],
    health: {
      check_interval: 0.2,
      ping_interval: 1,
      ping_timeout: 20,
      report_interval: 1,
      alerts: {
        minions_down: { after: 3 },
        keys_pending: { after: 0.5 },
        workers_saturated: { seconds: 0.5, clear_after: 0 },
        returner_lag: { seconds: 1 },
        reactor_backlog: { events: 3, after: 0, clear_after: 0 },
        low_disk: false,
      },
    },
  };
  fleet.configureMaster(config);
  fleet.write('pillar/top.sls', "base:\n  '*': [slow]\n");
  fleet.write(
    'pillar/slow.sls',
    `{% if salt['file.file_exists']('${path('pillar-gate')}') %}${gated('pillar-gate')}{% endif %}a: 1\n`,
  );
  fleet.write('states/top.sls', "base:\n  '*': [app]\n");
  fleet.write('states/app.sls', `licence:\n  file.exists:\n    - name: {{ opts.root_dir }}/licence\nfine: test.nop\n`);
  await fleet.startMaster();
  await Promise.all(['m1', 'm2'].map((id) => fleet.join(id)));
  await healthy();
});
afterAll(async () => {
  await fleet.close();
  hookServer.close().closeAllConnections();
});

const healthy = () => waitFor('no alerts', async () => (await askMaster(fleet, 'health.overview')).status === 'ok');

function returned() {
  const text = existsSync(path('events.json')) ? readFileSync(path('events.json'), 'utf8') : '';
  return text
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line));
}

/** Follows an alert from now on, as the file returner gets it. */
function watch(name: string, subject = '') {
  let since = returned().length;
  const next = async (state: string) => {
    const isIt = ({ tag, data }, index) =>
      index >= since && tag === `brine/alert/${name}/${state}` && data.subject === subject;
    since = await waitFor(`${name} to be ${state}`, () => returned().findIndex(isIt) + 1);
    return returned()[since - 1].data;
  };
  return { firing: () => next('firing'), resolved: () => next('resolved') };
}

it('knows who is connected, and puts its own health on the bus without a job', async () => {
  expect(await fleet.runner(['manage.present', 'show_ip=True'])).toEqual({ m1: '127.0.0.1', m2: '127.0.0.1' });
  await fleet.event('salt/presence/present', (data) => plain(data).present.join() === 'm1,m2');
  const { data } = await waitFor('a report', () =>
    returned().findLast(({ data }) => data.pings >= 2 && data.status === 'ok'),
  );
  expect(data.minions).toEqual({ accepted: 2, up: 2, down: 0, pending: 0, failing: 0 });
  expect(data.ping_median).toBeGreaterThan(0);
  expect(fleet.events.filter(({ tag }) => tag.startsWith('salt/job/'))).toEqual([]);
  // On a busy host, the short thresholds of these tests can be passed for a moment.
  const { stdout } = await waitFor('exit code 0', async () => {
    const ran = await fleet.run('salt-run', ['health.check']);
    return ran.status === 0 ? ran : undefined;
  });
  expect(stdout).toBe('OK: 2 of 2 minions up | accepted=2 up=2 down=0 pending=0 failing=0\n');
});

it('misses no key that nobody accepted', async () => {
  const alert = watch('keys_pending');
  await new WirePeer(fleet, 'new|comer').signIn();
  expect(await alert.firing()).toMatchObject({ severity: 'warning', items: ['new|comer'], master: 'boss_master' });
  const { status, stdout } = await fleet.run('salt-run', ['health.check']);
  expect(stdout).toMatch(
    /^WARNING keys_pending, since .* UTC\n {2}1 key is waiting to be accepted: new\?comer\n {2}Remedy: .*salt-key -a/m,
  );
  expect(status).toBe(1);
  await fleet.run('salt-key', ['-y', '-r', 'new|comer']);
  await alert.resolved();
});

it('misses no overloaded workers', async () => {
  const alert = watch('workers_saturated', 'pillar');
  fleet.write('pillar-gate', '');
  const job = fleet.salt(['*', 'pillar.items', '-t', '60']);
  expect(await alert.firing()).toMatchObject({
    severity: 'critical',
    remedy: expect.stringContaining('worker_threads'),
  });
  expect((await fleet.run('salt-run', ['health.check'])).status).toBe(2);
  rmSync(path('pillar-gate'));
  expect(Object.keys(await job).sort()).toEqual(['m1', 'm2']);
  await alert.resolved();
});

it('misses no slow returner, and tells that one too in the end', async () => {
  await healthy();
  const alert = watch('returner_lag', 'webhook');
  [hook.held, hook.received] = [[], ''];
  await fireEvents(fleet.masterOptions(), [{ tag: 'note', data: dict() }]);
  expect((await alert.firing()).summary).toMatch(/^The returner webhook is \d+ s behind/);
  const { held } = hook;
  hook.held = undefined;
  for (const response of held) response.end();
  await alert.resolved();
  await waitFor('the alert at the hook', () => /returner_lag\/firing.*returner_lag\/resolved/s.test(hook.received));
});

it('notices a reactor that falls behind', async () => {
  const alert = watch('reactor_backlog');
  fleet.write('reactor-gate', '');
  await fireEvents(fleet.masterOptions(), Array(3).fill({ tag: 'flood', data: dict() }));
  expect((await alert.firing()).summary).toContain('Events unanswered: 3');
  rmSync(path('reactor-gate'));
  await alert.resolved();
});

it('misses no failed highstate, even across a restart, and says what broke', async () => {
  const alert = watch('states_failing');
  fleet.write('m1/licence', '');
  await fleet.salt(['m1', 'state.apply', '-t', '60']);
  rmSync(path('m1/licence'));
  await fleet.salt(['*', 'state.apply', '-t', '60']);
  await alert.firing();
  await waitFor('both', () => returned().some(({ data }) => data.name === 'states_failing' && data.count === 2));
  expect((await askMaster(fleet, 'health.minions')).m2).toMatchObject({
    up: true,
    failing: 1,
    highstate: { result: false, total: 2, failed: 1, changed: 0 },
  });

  await fleet.master?.stop();
  const failures = await fleet.runner(['jobs.failures', 'since=12h']);
  const outcome = (id: string, last_passed: unknown) => ({
    state: 'licence',
    function: 'file.exists',
    sls: 'app',
    minions: {
      [id]: { comment: `Specified path ${path(id)}/licence does not exist`, still_failing: true, last_passed },
    },
  });
  expect(failures).toMatchObject([outcome('m1', expect.any(Number)), outcome('m2', null)]);
  const down = await fleet.run('salt-run', ['health.check']);
  expect(down.stdout).toMatch(
    /^CRITICAL: master_down.*Is salt-master running\?.*2 minions have failing states: m1, m2/s,
  );
  expect(down.status).toBe(2);

  const before = returned().length;
  await fleet.startMaster();
  await connected(fleet, ['m1', 'm2']);
  expect((await askMaster(fleet, 'health.check')).alerts).toContainEqual(
    expect.objectContaining({ name: 'states_failing', count: 2 }),
  );
  expect((await askMaster(fleet, 'health.series')).points.reduce((sum, { failed }) => sum + failed, 0)).toBe(2);
  for (const id of ['m1', 'm2']) fleet.write(`${id}/licence`, '');
  await fleet.salt(['*', 'state.apply', '-t', '60']);
  await alert.resolved();
  const about = returned()
    .slice(before)
    .filter(({ data }) => data.name === 'states_failing');
  expect(about.map(({ data }) => data.state)).toEqual(['resolved']);
  const { stdout } = await fleet.run('salt-run', ['jobs.failures', 'since=12h', 'tgt=m2']);
  expect(stdout).toMatch(
    /^licence \(file.exists .*, in app\)\n {2}No longer failing on: m2\n.*\n {4}Last passed: 20.* UTC\n.*exist\n$/,
  );
});

it('misses no minion that dropped off, and does not wait for it', async () => {
  await healthy();
  const [alert, since] = [watch('minions_down'), fleet.events.length];
  await fleet.minions.get('m2')?.stop('SIGKILL');
  await fleet.event('salt/presence/change', (data) => plain(data).lost.join() === 'm2', since);
  // Waiting out such a timeout would end the test.
  const { status, stdout } = await fleet.run('salt', ['*', 'test.ping', '-t', '3600']);
  expect(stdout).toMatch(/^m1:\n {4}True\nm2:\n {4}Minion did not return. \[No response\]\n/);
  expect(status).toBe(1);
  expect(await fleet.runner(['manage.status', 'timeout=3600'])).toEqual({ up: ['m1'], down: ['m2'] });
  expect(await alert.firing()).toMatchObject({ items: ['m2'], summary: '1 minion is down: m2' });
  fleet.startMinion('m2');
  await alert.resolved();
});

it('never passes a check that it could not make', async () => {
  const { status, stdout } = await fleet.start('brine', 'salt-run', [
    '-c',
    dirname(fleet.write('bad/master', 'a: [')),
    'health.check',
  ]).ended;
  expect([status, stdout]).toEqual([
    2,
    expect.stringMatching(/^CRITICAL: the master cannot be checked: .*bad\/master/),
  ]);
});

it('reports a master that hangs', async () => {
  fleet.master?.child.kill('SIGSTOP');
  const { status, stdout } = await fleet.run('salt-run', ['health.check', 'timeout=0.5']);
  fleet.master?.child.kill('SIGCONT');
  expect([status, stdout]).toEqual([2, expect.stringContaining('The master did not answer within 0.5 s')]);
});
