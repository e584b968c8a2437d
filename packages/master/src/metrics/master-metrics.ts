import { monitorEventLoopDelay } from 'node:perf_hooks';
import { KEY_STATES } from '@brine/store';
import { Dict, dictAt, str } from '@brine/values';
import type { MasterCore } from '../core.ts';
import type { Monitor } from '../health/monitor.ts';
import type { Instruments } from './instruments.ts';

const BUCKETS = [0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30];
const LOOP_RESOLUTION_MS = 20;
/** Each scraper sees the worst delay of the last one to two of these, however many others there are. */
const LOOP_WINDOW_MS = 60_000;

/** These start at 0, so that the first drop shows as an increase. Any other counter appears when it first counts. */
const DROP_COUNTERS = `connections_refused event_readers_dropped events_not_logged file_tasks_refused
  idle_connections_closed keys_refused pillar_tasks_refused reactor_events_dropped runner_calls_refused sign_ins_deferred
  subscribers_dropped tls_handshakes_refused`.split(/\s+/);

/** Declares the series about the master itself, and gives the function that brings them up to date. */
export function masterMetrics(core: MasterCore, monitor: Monitor, make: Instruments): () => Promise<void> {
  countTraffic(core, make);
  const refreshers = [fleetMetrics, clusterMetrics, driftMetrics, queueMetrics, processMetrics].map((declare) =>
    declare(core, make, monitor),
  );
  return async () => {
    for (const refresh of refreshers) await refresh();
  };
}

type Refresh = () => void | Promise<void>;

function countTraffic({ activity, bus }: MasterCore, make: Instruments): void {
  const pings = make.histogram('brine_ping_seconds', 'Round trips of sampled pings.', BUCKETS);
  const lost = make.counter('brine_pings_lost_total', 'Sampled pings that were not answered in time.');
  activity.on('ping', (seconds) => (seconds === undefined ? lost.inc() : pings.observe(seconds)));
  const requests = make.histogram('brine_request_seconds', "Time taken over minions' requests.", BUCKETS, 'command');
  activity.on('request', (command, seconds) => requests.observe({ command }, seconds));
  const events = make.counter('brine_events_total', 'Events on the bus.');
  bus.addListener(() => events.inc());
}

function fleetMetrics({ keyring }: MasterCore, make: Instruments, monitor: Monitor): Refresh {
  const accepted = make.gauge('salt_health_minions_total', 'Minions whose key is accepted.');
  const minions = make.gauge('brine_minions', 'Accepted minions that are up or down.', 'status');
  const failing = make.gauge('brine_minions_failing', 'Minions with failing states.');
  const keys = make.gauge('brine_keys', 'Keys of minions.', 'status');
  const open = make.gauge('brine_alerts', 'Open alerts.', 'name', 'severity');
  return () => {
    const counts = monitor.counts();
    accepted.set(counts.accepted);
    for (const status of ['up', 'down'] as const) minions.set({ status }, counts[status]);
    failing.set(counts.failing);
    for (const status of KEY_STATES) keys.set({ status }, keyring.folders.list(status).length);
    open.reset();
    for (const { name, severity } of monitor.ownAlerts()) open.inc({ name, severity });
  };
}

function clusterMetrics({ cluster, store }: MasterCore, make: Instruments, monitor: Monitor): Refresh {
  if (!cluster) return () => {};
  const reachable = make.gauge('brine_store_up', "Whether this master can reach the cluster's database.");
  const up = make.gauge('brine_master_up', 'Whether a member of the cluster is alive.', 'master', 'version');
  const minions = make.gauge('brine_master_minions', 'Minions that are connected to a member.', 'master');
  const duties = make.gauge('brine_master_duty', 'Which member has each duty.', 'master', 'duty');
  return () => {
    reachable.set(store.postgres?.fault ? 0 : 1);
    for (const gauge of [up, minions, duties]) gauge.reset();
    for (const { id: master, version, status, ...member } of monitor.masters() ?? []) {
      if (status === 'unknown') continue;
      up.set({ master, version }, status === 'down' ? 0 : 1);
      minions.set({ master }, member.minions);
      for (const duty of member.duties) duties.set({ master, duty }, 1);
    }
  };
}

function driftMetrics({ desk }: MasterCore, make: Instruments): Refresh {
  const minions = make.gauge(
    'brine_minions_drift',
    'Accepted minions, by how they compare with their highstate.',
    'status',
  );
  return async () => {
    // The other series must still be served while the store is away.
    const report = await Promise.resolve(desk.ask('drift.report', [])).catch(() => new Dict());
    minions.reset();
    for (const [status, count] of dictAt(report as Dict, 'counts') ?? [])
      minions.set({ status: str(status) }, Number(count));
  };
}

function queueMetrics({ counters }: MasterCore, make: Instruments): Refresh {
  const waiting = make.gauge('brine_queue_waiting', 'Items in a queue; bytes for a socket.', 'kind', 'name');
  const busy = make.gauge('brine_queue_busy', 'Items that have left a queue and are being worked on.', 'kind', 'name');
  const oldest = make.gauge('brine_queue_wait_seconds', 'How long the first in a queue has waited.', 'kind', 'name');
  const incidents = make.counter('brine_incidents_total', 'Drops, refusals and failures.', 'name');
  return async () => {
    const queues = await counters.queues();
    for (const instrument of [waiting, busy, oldest, incidents]) instrument.reset();
    for (const { kind, name, ...state } of queues) {
      waiting.set({ kind, name }, state.waiting);
      if (state.busy !== undefined) busy.set({ kind, name }, state.busy);
      if (state.oldestMs !== undefined) oldest.set({ kind, name }, state.oldestMs / 1000);
    }
    const returners = queues.filter(({ kind }) => kind === 'returner');
    const losses = returners.flatMap(({ name }) => [`returner_${name}_dropped`, `returner_${name}_rejected`]);
    for (const name of [...DROP_COUNTERS, ...losses]) incidents.inc({ name }, 0);
    for (const [name, count] of counters.all()) incidents.inc({ name }, count);
  };
}

function processMetrics({ cleanups }: MasterCore, make: Instruments, monitor: Monitor): Refresh {
  make.gauge('process_start_time_seconds', 'When the master started.').set(monitor.startedAt);
  const cpu = make.counter('process_cpu_seconds_total', "CPU time of the master's daemon, without its workers.");
  const memory = make.gauge('process_resident_memory_bytes', "Memory of the master's daemon, without its workers.");
  const delay = make.gauge('brine_event_loop_delay_seconds', 'The longest that the daemon was lately held up.');
  const loop = monitorEventLoopDelay({ resolution: LOOP_RESOLUTION_MS });
  let worstBefore = 0;
  const timer = setInterval(() => {
    worstBefore = loop.max;
    loop.reset();
  }, LOOP_WINDOW_MS);
  loop.enable();
  cleanups.add(() => {
    clearInterval(timer);
    loop.disable();
  });
  return () => {
    const { user, system } = process.cpuUsage();
    cpu.reset();
    cpu.inc((user + system) / 1e6);
    memory.set(process.memoryUsage.rss());
    delay.set(Math.max(0, Math.max(worstBefore, loop.max) / 1e6 - LOOP_RESOLUTION_MS) / 1000);
  };
}
