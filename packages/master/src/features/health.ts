import { errorMessage, UserError } from '@brine/host';
import { readHealthSettings } from '@brine/runner';
import { Dict, dict, numberAt, sequenceItems, str, truthy } from '@brine/values';
import type { MasterCore } from '../core.ts';
import { CHECKS } from '../health/checks.ts';
import { Monitor } from '../health/monitor.ts';
import { readMetricsSettings } from '../metrics/settings.ts';

/** Only the times of last answers and the series wait for this. */
const SAVE_SECONDS = 300;
/** Other features have this long after a start in which to raise their alerts again. */
const INHERITANCE_SECONDS = 600;

/** Presence, the built-in alerts, and metrics. */
export async function watchHealth(core: MasterCore): Promise<void> {
  const { opts, log, cleanups, alerts } = core;
  const [settings, metrics] = [readHealthSettings(opts), readMetricsSettings(opts, log)];
  const monitor = new Monitor(core, settings);
  await monitor.start();
  const complain = (error: unknown): void => log.error(`Self-monitoring failed: ${errorMessage(error)}`);
  cleanups.add(() => {
    monitor.stop();
    return monitor.save().catch(complain);
  });
  const every = (seconds: number, work: () => unknown): void => {
    const timer = setInterval(() => Promise.resolve().then(work).catch(complain), seconds * 1000);
    cleanups.add(() => clearInterval(timer));
  };
  every(settings.check_interval, () => monitor.check());
  every(settings.ping_interval, () => monitor.sample());
  every(settings.report_interval, () => monitor.report());
  every(SAVE_SECONDS, () => monitor.save());
  every(INHERITANCE_SECONDS, () => alerts.resolveInherited((name) => Object.hasOwn(CHECKS, name)));
  if (truthy(opts.get('presence_events'))) every(numberAt(opts, 'loop_interval') || 60, presenceAnnouncer(core));
  serveHealth(core, monitor);
  if (metrics) await (await import('../metrics/server.ts')).serveMetrics(core, monitor, metrics);
}

function connectedIds({ keyring, roster }: MasterCore): string[] {
  return keyring.accepted.ids().filter((id) => roster.isConnected(id));
}

function presenceAnnouncer(core: MasterCore): () => void {
  let before = new Set<string>();
  return () => {
    const present = connectedIds(core);
    const now = new Set(present);
    const change = { new: present.filter((id) => !before.has(id)), lost: [...before].filter((id) => !now.has(id)) };
    before = now;
    if (core.duties?.has('health') === false) return;
    if (change.new.length + change.lost.length > 0) core.bus.fire('salt/presence/change', dict(change));
    core.bus.fire('salt/presence/present', dict({ present }));
  };
}

function serveHealth(core: MasterCore, monitor: Monitor): void {
  const { desk, roster } = core;
  desk.add('health.overview', async () => {
    await monitor.refresh();
    return monitor.overview();
  });
  desk.add('health.masters', async () => {
    await monitor.refresh();
    const masters = monitor.masters();
    if (!masters) throw new UserError("This master is in no cluster: it has no 'store_url'");
    return new Dict(masters.map(({ id, ...health }) => [id, dict(health)]));
  });
  desk.add('health.series', () => monitor.history());
  desk.add('health.minions', (ids) =>
    monitor.describeMinions(ids === null ? undefined : new Set(sequenceItems(ids)?.map(str))),
  );
  desk.add('health.check', async () => {
    await monitor.check();
    return monitor.overview();
  });
  desk.add('presence.connected', async () => {
    await roster.settle();
    return new Dict(connectedIds(core).map((id) => [id, roster.addressOf(id) ?? null]));
  });
}
