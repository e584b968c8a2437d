import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Fleet, freePort } from '../support/fleet.ts';
import { waitFor } from '../support/wait.ts';

let fleet: Fleet;
const at = (path: string) => join(fleet.root, path);

beforeAll(async () => {
  fleet = await Fleet.create({ auto_accept: true });
  fleet.write('pillar/top.sls', "base: {'*': [app]}");
  fleet.write('pillar/app.sls', 'password: letmein-{{ grains.id }}');
  fleet.write('states/top.sls', "base: {'*': [app]}");
  // The minions share a host, so the id is hidden in the path as a secret would be.
  fleet.write(
    'states/app.sls',
    `conf: {file.managed: [name: '${at('{{ pillar.password }}')}', contents: "one\\e[2K"]}`,
  );
  await fleet.startMaster();
  await Promise.all(['a', 'b'].map((id) => fleet.join(id)));
});
afterAll(() => fleet.close());

const detailed = (...args: string[]) => fleet.run('salt', ['--detailed-exitcode', ...args]);

test('like plans are shown once, and a plan is applied only where it still holds', async () => {
  const { stdout, status } = await detailed('*', 'state.plan');
  const jid = /plan=(\d{20})/.exec(stdout)?.[1];
  expect([status, stdout]).toEqual([
    2,
    `2 minions (a, b): 1 to change
  ~ conf: file.managed ${at('**********')}  (app)
      The file ${at('**********')} is set to be created
      @@ -0,0 +1 @@
      +one\\x1b[2K

2 minions: 2 to change, 0 unchanged.
To apply just this: state.apply plan=${jid}
`,
  ]);
  fleet.write('letmein-b', 'made by hand\n');
  const applied = await fleet.salt(['*', 'state.apply', `plan=${jid}`]);
  expect(Object.values(applied.b)).toMatchObject([
    { result: false, comment: expect.stringContaining("\n'conf' (file.managed) differs") },
  ]);
  expect(['a', 'b'].map((id) => readFileSync(at(`letmein-${id}`), 'utf8'))).toEqual(['one\x1b[2K\n', 'made by hand\n']);
  const { minions } = await fleet.runner(['drift.report', 'all=True']);
  expect(minions).toMatchObject({ a: { status: 'in_sync' }, b: { status: 'drifted', states: [{ id: 'conf' }] } });
});

test('--detailed-exitcode gives 0 for no changes, 2 for changes and 1 for anything wrong', async () => {
  const runs = {
    unchanged: () => detailed('a', 'state.plan'),
    'in batches': () => detailed('-b1', '*', 'state.plan'),
    'dry run': () => detailed('b', 'state.apply', 'test=True', '--static'),
    call: () => fleet.saltCall('b', ['--detailed-exitcode', 'state.plan']),
    'no such SLS': () => detailed('a', 'state.plan', 'none', '--static'),
    'no such SLS, by call': () => fleet.saltCall('a', ['--detailed-exitcode', 'state.plan', 'none']),
    silent: () => detailed('-L', 'a,gone', 'state.plan', '--hide-timeout'),
    nobody: () => detailed('gone', 'state.plan'),
    'no states': () => detailed('a', 'test.ping'),
    'bad flag': () => detailed('--nonsense', 'a', 'state.plan'),
  };
  const codes: Record<string, number | null> = {};
  for (const [name, run] of Object.entries(runs)) codes[name] = (await run()).status;
  const errors = Object.fromEntries(Object.keys(runs).map((name) => [name, 1]));
  expect(codes).toEqual({ ...errors, unchanged: 0, 'in batches': 2, 'dry run': 2, call: 2 });
});

test('state.highstate does not apply the plan of an SLS', async () => {
  fleet.write('states/other.sls', `${at('other')}: file.touch`);
  const { plan } = (await fleet.salt(['a', 'state.plan', 'other'])).a;
  for (const more of [[], ['other'], ['mods=other']])
    await fleet.salt(['a', 'state.highstate', `plan=${plan}`, ...more]);
  expect(existsSync(at('other'))).toBe(false);
  const whole = (await fleet.salt(['a', 'state.plan'])).a.plan;
  expect((await detailed('a', 'state.highstate', `plan=${whole}`)).status).toBe(0);
});

test('an orchestration applies a plan that was made in batches, unless it has changed', async () => {
  const { stdout } = await fleet.run('salt', ['-b1', '*', 'state.plan', 'other']);
  const step = `tgt: '*', sls: other, batch: 1, plan: ${/plan=(\d{20})/.exec(stdout)?.[1]}`;
  fleet.write('states/rollout.sls', `x: {salt.state: [${step}]}`);
  // The minions share the file, so the first one's run changes the second one's plan.
  const { data } = await fleet.runner(['state.orchestrate', 'rollout']);
  expect([existsSync(at('other')), JSON.stringify(data).match(/the plan has changed/g)?.length]).toEqual([true, 1]);
});

test('a run waits for a plan that is under way', async () => {
  const gate = `touch ${at('planning')}; until [ -e ${at('go')} ]; do sleep 0.05; done`;
  fleet.write('states/slow.sls', `x: {test.nop: [onlyif: '${gate}']}`);
  const planning = fleet.salt(['a', 'state.plan', 'slow']);
  await waitFor('the plan', () => existsSync(at('planning')));
  const applying = detailed('a', 'state.apply');
  await waitFor('the run to queue', async () => (await fleet.salt(['a', 'state.running'])).a.length === 2);
  fleet.write('go', '');
  expect([(await applying).status, (await planning).a.states]).toEqual([0, []]);
});

test('scheduled checks keep the report, the metric and the alert up to date, across a restart', async () => {
  const { since } = (await fleet.runner(['drift.report'])).minions.b;
  const port = await freePort();
  await fleet.master?.stop();
  fleet.configureMaster({
    drift: { interval: 2, target: 'b' },
    health: { check_interval: 1, alerts: { minions_drifted: { severity: 'critical' } } },
    metrics: { enabled: true, exporter: 'prometheus', prometheus: { port } },
  });
  await fleet.startMaster();
  const alert = await fleet.event('brine/alert/minions_drifted/firing');
  expect([alert.get('items'), alert.get('severity')]).toEqual([['b'], 'critical']);
  const check = await fleet.event(/\/new$/, (data) => data.get('user') === 'drift');
  await fleet.event(`salt/job/${check.get('jid')}/ret/b`);
  const time = new Date(since * 1000).toISOString().slice(0, 19).replace('T', ' ');
  expect((await fleet.run('salt-run', ['drift.report'])).stdout).toMatch(
    new RegExp(
      `^b: drifted since ${time} UTC .*\\n    conf: file.managed\\nMinions: 1 drifted, 0 cannot plan, 1 in sync`,
    ),
  );
  expect(await (await fetch(`http://127.0.0.1:${port}/metrics`)).text()).toContain(
    'brine_minions_drift{status="drifted"} 1',
  );
  fleet.write('letmein-b', 'one\x1b[2K\n');
  await fleet.event('brine/alert/minions_drifted/resolved');
});
