import { decodeBody } from '@brine/events';
import { epochSeconds } from '@brine/runner';
import { type Dict, numberAt, str, textAt } from '@brine/values';
import type { MasterCore } from '../core.ts';
import { type Call, callsOf, HIGHSTATE, hasPassed, scopeOf, stateRunOf } from '../health/state-runs.ts';
import { type Instruments, LabelBound, OTHER } from './instruments.ts';

const MAX_FUNCTIONS = 200;
/** Jobs whose returns are timed. The oldest is forgotten first. */
const MAX_TIMED_JOBS = 2000;
const RETURN_BUCKETS = [0.01, 0.05, 0.25, 1, 5, 15, 60, 300, 1800];
const BY_CALL = ['function', 'state'];

function declare(make: Instruments) {
  return {
    jobs: make.counter('salt_new_job_total', 'Jobs published, and runners started.', ...BY_CALL),
    expected: make.counter('salt_expected_responses_total', 'Returns that those should bring.', ...BY_CALL),
    returns: make.counter('salt_function_responses_total', 'Returns, but for scheduled jobs.', ...BY_CALL, 'success'),
    scheduled: make.counter('salt_scheduled_job_return_total', 'Returns of scheduled jobs.', ...BY_CALL, 'success'),
    byMinion: make.counter('salt_responses_total', 'Returns from each minion.', 'minion', 'success'),
    status: make.gauge('salt_function_status', 'Whether the last highstate passed.', 'minion', ...BY_CALL),
    duration: make.gauge('salt_job_duration_seconds', 'How long the states of the last such run took.', ...BY_CALL),
    lastReturn: make.gauge('salt_responses_last_received_response', 'When it last returned a job.', 'minion'),
    heartbeat: make.gauge('salt_health_last_heartbeat', 'When it last answered, or sent its status beacon.', 'minion'),
    took: make.histogram('brine_job_return_seconds', 'From publication to each return.', RETURN_BUCKETS, 'function'),
  };
}

/** The series of salt-exporter, under its names and labels, and the time that minions take to return. */
export class JobMetrics {
  private readonly functions: LabelBound;
  private readonly minions: LabelBound;
  private readonly publishedAt = new Map<string, number>();
  private readonly series: ReturnType<typeof declare>;

  constructor(
    { activity, bus, counters }: Pick<MasterCore, 'activity' | 'bus' | 'counters'>,
    make: Instruments,
    maxMinions: number,
  ) {
    const overflow = (): void => void counters.add('metric_labels_folded');
    this.functions = new LabelBound(MAX_FUNCTIONS, overflow);
    this.minions = new LabelBound(maxMinions, overflow);
    this.series = declare(make);
    activity.on('publish', (load, minions) => this.notePublication(load, minions.length));
    activity.on('return', (id, load, wasAsked) => this.noteReturn(id, load, wasAsked));
    activity.on('probeAnswer', (id) => this.noteHeartbeat(id));
    bus.addListener((tag, body) => {
      const [, minion] = /^salt\/beacon\/([^/]+)\/status(?:\/|$)/.exec(tag) ?? [];
      if (minion) this.noteHeartbeat(minion);
      else if (/^salt\/run\/[\d_]+\/(?:new|ret)$/.test(tag)) this.noteRunner(tag, body);
    });
  }

  /** A minion whose key is deleted leaves no series behind, and frees its place. */
  keepOnly(accepted: ReadonlySet<string>): void {
    const { byMinion, status, lastReturn, heartbeat } = this.series;
    for (const minion of this.minions.values) {
      if (accepted.has(minion)) continue;
      this.minions.values.delete(minion);
      for (const gauge of [lastReturn, heartbeat]) gauge.remove({ minion });
      for (const success of ['true', 'false']) byMinion.remove({ minion, success });
      status.remove(statusLabels(minion));
    }
  }

  /** What the master remembers, so that a restart does not hide a dead minion or a failed highstate. */
  restore(minion: string, lastAnswer: number | null, highstatePassed: boolean | undefined): void {
    if (lastAnswer === null || !this.minions.admits(minion)) return;
    this.series.heartbeat.set({ minion }, lastAnswer);
    if (highstatePassed !== undefined) this.series.status.set(statusLabels(minion), Number(highstatePassed));
  }

  private labels(call: Pick<Call, 'fun' | 'args'>): { function: string; state: string } {
    const state = scopeOf(call);
    const isAdmitted = this.functions.admits(`${call.fun} ${state}`);
    return isAdmitted ? { function: call.fun, state } : { function: OTHER, state: OTHER };
  }

  private notePublication(load: Dict, expected: number): void {
    for (const call of callsOf(load)) {
      const labels = this.labels(call);
      this.series.jobs.inc(labels);
      this.series.expected.inc(labels, expected);
    }
    const [oldest = ''] = this.publishedAt.keys();
    if (this.publishedAt.size >= MAX_TIMED_JOBS) this.publishedAt.delete(oldest);
    this.publishedAt.set(textAt(load, 'jid') ?? '', performance.now());
  }

  private noteReturn(id: string, load: Dict, wasAsked: boolean): void {
    const { series } = this;
    const [minion, start] = [this.minions.of(id), this.publishedAt.get(textAt(load, 'jid') ?? '')];
    for (const call of callsOf(load)) {
      const [labels, success, run] = [this.labels(call), String(call.succeeded), stateRunOf(call)];
      (load.has('schedule') ? series.scheduled : series.returns).inc({ ...labels, success });
      series.byMinion.inc({ minion, success });
      if (start !== undefined) series.took.observe({ function: labels.function }, (performance.now() - start) / 1000);
      if (!run) continue;
      if (run.scope === HIGHSTATE && minion === id) series.status.set(statusLabels(id), Number(hasPassed(run)));
      const milliseconds = run.states.reduce((total, [, result]) => total + (numberAt(result, 'duration') || 0), 0);
      if (run.states.length > 0) series.duration.set(labels, milliseconds / 1000);
    }
    if (minion === id) series.lastReturn.set({ minion }, epochSeconds());
    if (wasAsked) this.noteHeartbeat(id);
  }

  private noteHeartbeat(minion: string): void {
    if (this.minions.admits(minion)) this.series.heartbeat.set({ minion }, epochSeconds());
  }

  private noteRunner(tag: string, body: Buffer): void {
    let data: Dict;
    try {
      data = decodeBody(body).data;
    } catch {
      // Any local program can write to the bus. What is unreadable is no runner's.
      return;
    }
    const labels = this.labels({ fun: str(data.get('fun') ?? ''), args: [] });
    if (tag.endsWith('/ret')) this.series.returns.inc({ ...labels, success: String(data.get('success') !== false) });
    else for (const counter of [this.series.jobs, this.series.expected]) counter.inc(labels);
  }
}

/** One series for each minion, whichever function ran its highstate: two would leave a mended failure standing. */
function statusLabels(minion: string): Record<string, string> {
  return { minion, function: 'state.highstate', state: HIGHSTATE };
}
