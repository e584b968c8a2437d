import { spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { signalTree } from '@brine/host';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { Fleet, freePort } from '../support/fleet.ts';
import { askMaster, connected } from '../support/health.ts';
import { ROOT } from '../support/paths.ts';
import { installed, Server } from '../support/servers.ts';
import { waitFor } from '../support/wait.ts';

// Real Salt minions, all from one address, and a real Prometheus that scrapes their master.

const RULES = join(ROOT, 'monitoring/prometheus-rules.yml');
const BOTH = ['new', 'old'];
let fleet: Fleet;
let prometheus: Server;
let metricsPort: number;

function promtool(args: string[], input = '') {
  const { status, stdout, stderr } = spawnSync(installed('/usr/bin/promtool', 'prometheus'), args, {
    input,
    encoding: 'utf8',
  });
  return { status, output: stdout + stderr };
}

async function query(expression: string) {
  const url = `http://127.0.0.1:${prometheus.port}/api/v1/query?${new URLSearchParams({ query: expression })}`;
  const { status, data, error } = await (await fetch(url)).json();
  if (status !== 'success') throw new Error(`${expression}: ${error}`);
  return data.result;
}

const holds = (expression: string) => waitFor(expression, async () => (await query(expression)).length > 0);

beforeAll(async () => {
  [metricsPort, prometheus] = [await freePort(), await Server.create()];
  fleet = await Fleet.create({
    auto_accept: true,
    zmq_heartbeat_ivl: 500,
    zmq_heartbeat_timeout: 2500,
    health: { check_interval: 0.5, ping_interval: 5, alerts: { minions_down: { after: 1 }, low_disk: false } },
    metrics: { enabled: true, exporter: 'prometheus', prometheus: { host: '127.0.0.1', port: metricsPort } },
  });
  fleet.write('states/top.sls', "base:\n  '*': [app]\n");
  fleet.write('states/app.sls', "app: test.{{ 'succeed' if grains.id == 'new' else 'fail' }}_without_changes\n");
  const config = {
    global: { scrape_interval: '1s', evaluation_interval: '1s' },
    rule_files: ['rules.yml'],
    scrape_configs: [{ job_name: 'brine', static_configs: [{ targets: [`127.0.0.1:${metricsPort}`] }] }],
  };
  writeFileSync(join(prometheus.folder, 'prometheus.yml'), JSON.stringify(config));
  writeFileSync(join(prometheus.folder, 'rules.yml'), readFileSync(RULES));
  const args = [
    '--config.file=prometheus.yml',
    '--storage.tsdb.path=data',
    `--web.listen-address=127.0.0.1:${prometheus.port}`,
  ];
  await fleet.startMaster();
  await Promise.all([
    prometheus.start(installed('/usr/bin/prometheus', 'prometheus'), args, () => query('1')),
    fleet.join('new', '3008'),
    fleet.join('old', '3006'),
  ]);
  await connected(fleet, BOTH);
});
afterAll(() => Promise.all([fleet.close(), prometheus.close('SIGKILL')]));

it('ships rules that fire when they should, and only then', () => {
  expect(promtool(['test', 'rules', join(ROOT, 'fixtures/monitoring/rules.test.yml')])).toMatchObject({ status: 0 });
});

it("follows real minions' state runs, and serves them as salt-exporter does", async () => {
  await holds('up == 1');
  await fleet.salt(['*', 'state.apply', '-t', '120']);
  await holds('salt_function_status{minion="old", function="state.highstate", state="highstate"} == 0');
  await holds('salt_function_status{minion="new"} == 1');
  await holds('salt_expected_responses_total{function="state.apply", state="highstate"} == 2');
  await holds('salt_function_responses_total{function="state.apply", state="highstate", success="false"} == 1');
  await holds('ALERTS{alertname="BrineAlert", alertstate="firing", name="states_failing", severity="warning"}');
  const { new: passed, old: failed } = await askMaster(fleet, 'health.minions');
  expect([passed.highstate.result, failed.highstate.result, failed.failing]).toEqual([true, false, 1]);
  // The one name that promtool dislikes is salt-exporter's.
  const text = await (await fetch(`http://127.0.0.1:${metricsPort}/metrics`)).text();
  expect(promtool(['check', 'metrics'], text).output).toBe(
    'salt_health_minions_total non-counter metrics should not have "_total" suffix\n',
  );
});

it('has data for every query of the dashboard, and every series that the rules name', async () => {
  const { panels } = JSON.parse(readFileSync(join(ROOT, 'monitoring/grafana-dashboard.json'), 'utf8'));
  const queries = panels.flatMap(({ targets }) => targets.map(({ expr }) => expr));
  const named = new Set(readFileSync(RULES, 'utf8').match(/\b(?:brine|salt|process)_\w+/g));
  expect([queries.length, named.size]).toEqual([24, 5]);
  for (const expression of [...queries, ...named]) {
    await holds(expression.replaceAll('$instance', '.*').replaceAll('$__rate_interval', '1m'));
  }
});

it('drops a minion that is silently cut off, and knows it again when it returns', async () => {
  const pid = fleet.minions.get('old')?.child.pid as number;
  signalTree(pid, 'SIGSTOP');
  await connected(fleet, ['new']);
  signalTree(pid, 'SIGCONT');
  await connected(fleet, BOTH);
});

it('does not wait for a real minion whose connection has closed', async () => {
  await fleet.minions.get('new')?.stop('SIGKILL');
  await connected(fleet, ['old']);
  expect(await fleet.runner(['manage.status', 'timeout=3600'])).toEqual({ up: ['old'], down: ['new'] });
  await holds('ALERTS{alertstate="firing", name="minions_down"}');
  await holds('brine_minions{status="down"} == 1');
});
