import { errorMessage } from '@brine/host';
import { param } from '@brine/plugin';
import { type Dict, dict, listAt, textAt } from '@brine/values';
import { defineRunner, type RunnerContext } from '../context.ts';
import { checkDisks, checkPendingKeys } from './host-checks.ts';
import { type Alert, describeAlert, epochSeconds, type Finding, HEALTH_DOCUMENTS, worstFirst } from './records.ts';
import { readHealthSettings } from './settings.ts';

/** As Nagios reads them. */
const EXIT_CODES = new Map([
  ['ok', 0],
  ['warning', 1],
  ['critical', 2],
]);

/** What can be told without the daemon: the alerts that it left open, with those about this host looked at afresh. */
function checkWithoutMaster(context: RunnerContext, reason: string): Dict {
  const { opts } = context;
  const { keys_pending: keys, low_disk: disk } = readHealthSettings(opts).alerts;
  const remedy = `Run \`systemctl status salt-master\`, and read ${textAt(opts, 'log_file')}.`;
  const fresh: Finding[] = [
    ...(disk.enabled ? checkDisks(opts, disk) : []).map((found) => ({ ...found, severity: disk.severity })),
    ...(keys.enabled ? checkPendingKeys(opts, keys) : []).map((found) => ({ ...found, severity: keys.severity })),
  ];
  const left = storedAlerts(context);
  const asAlert = (found: Finding): Alert => ({
    subject: '',
    severity: 'critical',
    items: [],
    since: epochSeconds(),
    ...found,
  });
  const alerts = [
    asAlert({ name: 'master_down', summary: reason, remedy }),
    ...[...fresh.map(asAlert), ...left].sort(worstFirst),
  ];
  return dict({ status: 'critical', started: null, minions: null, alerts: alerts.map(describeAlert) });
}

function storedAlerts(context: RunnerContext): Alert[] {
  try {
    return [...context.documents<Alert>(HEALTH_DOCUMENTS.alerts).values()]
      .filter(({ name }) => name !== 'keys_pending' && name !== 'low_disk')
      .map((alert) => ({ ...alert, summary: `When the master last checked: ${alert.summary}` }));
  } catch (error) {
    const found = {
      name: 'store_failing',
      summary: errorMessage(error),
      remedy: 'The master needs its store to start.',
    };
    return [{ ...found, subject: '', severity: 'critical', items: [], since: epochSeconds() }];
  }
}

const check = defineRunner({
  name: 'health.check',
  doc: 'Shows each thing that is wrong, with its remedy. `salt-run` exits with 0, with 1 for a warning, or with 2 if something is critical, as is a master that does not answer within `timeout` seconds.',
  params: { timeout: param.number(5) },
  outputter: 'health',
  run(context, { timeout }) {
    const { answer, fault } = context.askIfRunning('health.check', timeout);
    const report = fault === undefined ? (answer as Dict) : checkWithoutMaster(context, fault);
    return report.set('retcode', EXIT_CODES.get(textAt(report, 'status') ?? '') ?? 2);
  },
});

const overview = defineRunner({
  name: 'health.overview',
  doc: 'Counts the minions that are up, down, pending and failing, and lists the open alerts. It sends minions nothing.',
  params: {},
  run({ ask, flagProblem }) {
    const report = ask('health.overview') as Dict;
    if (listAt(report, 'alerts')?.length) flagProblem();
    return report;
  },
});

const series = defineRunner({
  name: 'health.series',
  doc: 'Gives the recent round trips of sampled pings and the outcomes of jobs: up to 360 points, one for each `step` seconds.',
  params: {},
  run: ({ ask }) => ask('health.series'),
});

const minions = defineRunner({
  name: 'health.minions',
  doc: 'Tells for each accepted minion, or those listed, whether it is up, when it last answered, and how its last highstate went.',
  params: { minions: param.texts(null) },
  run: ({ ask }, args) => ask('health.minions', args.minions?.flatMap((ids) => ids.split(',')) ?? null),
});

const masters = defineRunner({
  name: 'health.masters',
  doc: 'Tells for each master of the cluster how it is, how many minions it has, and which duties.',
  params: {},
  run: ({ ask }) => ask('health.masters'),
});

export const healthRunners = [check, overview, series, minions, masters];
