import {
  type Alert,
  describeAlert,
  epochSeconds,
  HEALTH_DOCUMENTS,
  type HealthSettings,
  statusOf,
  worstFirst,
} from '@brine/runner';
import { Dict, dict, dictAt, textAt } from '@brine/values';
import type { MasterCore } from '../core.ts';
import type { Term } from '../duties/term.ts';
import { Prober } from '../presence/prober.ts';
import { Alerts } from './alerts.ts';
import type { Snapshot } from './checks.ts';
import { ClusterHealth, type MasterHealth } from './cluster-health.ts';
import { Judge } from './judge.ts';
import { Sampler } from './sampler.ts';
import { type Point, Series } from './series.ts';
import { Standings } from './standings.ts';
import { callsOf } from './state-runs.ts';

export type MinionCounts = Record<'accepted' | 'up' | 'down' | 'pending' | 'failing', number>;

/** What the master knows of its own health and its fleet's. Its owner calls `check`, `sample` and `report` regularly. */
export class Monitor {
  readonly standings: Standings;
  readonly startedAt = epochSeconds();
  private readonly core: MasterCore;
  private readonly settings: HealthSettings;
  private readonly prober: Prober;
  private readonly sampler: Sampler;
  private readonly judge: Judge;
  /** These two are undefined on a single master, and `fleet` also on a member that has not the duty. */
  private readonly others: ClusterHealth | undefined;
  private fleet: { readonly term: Term; readonly alerts: Alerts; readonly judge: Judge } | undefined;
  private readonly seriesKey: string;
  private readonly series = new Series([]);
  private countsBefore = new Map<string, number>();

  constructor(core: MasterCore, settings: HealthSettings) {
    this.core = core;
    this.settings = settings;
    this.standings = new Standings(core, settings.alerts.states_failing.forget_after);
    this.prober = new Prober(core, ({ id, skew }) => this.standings.noteAnswer(id, skew));
    this.sampler = new Sampler(core, settings, this.prober);
    this.judge = new Judge(core.alerts, settings.alerts, core.log);
    this.others = core.cluster && core.duties && new ClusterHealth(core, core.cluster, core.duties);
    this.seriesKey = core.cluster ? (textAt(core.opts, 'id') ?? '') : '';
  }

  async start(): Promise<void> {
    const { store, activity, roster } = this.core;
    await this.standings.load();
    this.series.points.push(...((await store.documents.get<Point[]>(HEALTH_DOCUMENTS.series, this.seriesKey)) ?? []));
    activity.on('signIn', (id) => roster.noteSignIn(id));
    activity.on('ping', (seconds) => this.series.notePing(seconds));
    activity.on('return', (id, load, wasAsked) => {
      if (wasAsked) this.standings.noteAnswer(id);
      if (load.get('fun') !== 'saltutil.find_job')
        this.series.noteReturn(callsOf(load).every((call) => call.succeeded));
      this.standings.noteStates(id, load);
    });
    activity.once('ready', () => this.prober.start());
    this.core.duties?.seek('health', async (term) => {
      const alerts = await term.persist(() => Alerts.load(this.core, term.documents));
      this.fleet = { term, alerts, judge: new Judge(alerts, this.settings.alerts, this.core.log) };
      term.cleanups.add(() => (this.fleet = undefined));
    });
  }

  stop(): void {
    this.prober.close();
  }

  async save(): Promise<void> {
    await this.standings.save();
    await this.core.store.documents.put(HEALTH_DOCUMENTS.series, this.seriesKey, this.series.toKeep());
  }

  /** Raises and resolves the built-in alerts. */
  async check(): Promise<void> {
    const { opts, counters, alerts, cluster, roster } = this.core;
    this.prober.upkeep(this.settings.ping_timeout * 1000);
    await this.refresh();
    const queues = await counters.queues();
    const drifted = await this.drifted();
    const grown = [...counters.all()].map(
      ([name, count]) => [name, count - (this.countsBefore.get(name) ?? 0)] as const,
    );
    this.countsBefore = new Map(counters.all());
    const { fleet, others } = this;
    const snapshot: Snapshot = {
      opts,
      queues,
      drifted,
      minions: this.standings.survey(),
      mastersDown: cluster?.members().flatMap(({ id, isUp }) => (isUp ? [] : [id])) ?? [],
      pings: this.sampler.latest,
      isGreeting: this.prober.isBehind,
      growth: new Map(grown.filter(([, count]) => count > 0)),
      failingStates: (standing) => this.standings.failingStates(standing),
      reported: (name) => new Set((fleet?.alerts ?? alerts).find(name)?.items),
    };
    if (!others) return this.judge.judge(snapshot);
    this.judge.judge({ ...snapshot, minions: snapshot.minions.filter(({ id }) => roster.isHere(id)) }, false);
    if (fleet?.term.isSure) fleet.judge.judge(snapshot, true);
    await others.report(this.standings);
  }

  /** Plans made by hand raise no alert, as nothing would come to end it. */
  private async drifted(): Promise<Dict | undefined> {
    const { opts, desk } = this.core;
    if (!dictAt(opts, 'drift') || (this.others && !this.fleet)) return new Dict();
    try {
      return dictAt((await desk.ask('drift.report', ['drifted', 'error'])) as Dict, 'minions');
    } catch {
      return undefined;
    }
  }

  /** Learns what the other members of the cluster know. */
  async refresh(): Promise<void> {
    await this.others?.refresh(this.standings);
  }

  /** Undefined on a single master. */
  masters(): MasterHealth[] | undefined {
    return this.others?.members();
  }

  sample(): Promise<void> {
    return this.sampler.run(this.standings.survey());
  }

  /** Ends a step of the series, and puts the master's health on the bus. */
  report(): void {
    const { time: _, ...activity } = this.series.advance();
    this.core.bus.fire('brine/health', this.overview().update(dict({ ...activity, master: this.core.opts.get('id') })));
  }

  /** Those that this master raises, and so counts. */
  ownAlerts(): Alert[] {
    return [...this.core.alerts.open(), ...(this.fleet?.alerts.open() ?? [])];
  }

  counts(): MinionCounts {
    const minions = this.standings.survey();
    const up = minions.filter(({ downSince }) => downSince === undefined).length;
    const failing = minions.filter((standing) => this.standings.failingStates(standing) > 0).length;
    const pending = this.core.keyring.folders.list('pending').length;
    return { accepted: minions.length, up, down: minions.length - up, pending, failing };
  }

  overview(): Dict {
    const open: Alert[] = this.others?.alerts(this.fleet?.alerts.open()).sort(worstFirst) ?? this.core.alerts.open();
    return dict({
      status: statusOf(open),
      started: this.startedAt,
      minions: this.counts(),
      alerts: open.map(describeAlert),
      masters: this.masters(),
    });
  }

  history(): Dict {
    return dict({ step: this.settings.report_interval, points: this.series.points });
  }

  describeMinions(wanted: ReadonlySet<string> | undefined): Dict {
    const { roster } = this.core;
    const chosen = this.standings.survey().filter(({ id }) => wanted?.has(id) ?? true);
    return new Dict(
      chosen.map((standing) => {
        const { id, downSince, lastAnswer, highstate } = standing;
        const presence = {
          up: downSince === undefined,
          connected: roster.isConnected(id),
          address: roster.addressOf(id) ?? null,
        };
        return [
          id,
          dict({ ...presence, last_answer: lastAnswer, failing: this.standings.failingStates(standing), highstate }),
        ];
      }),
    );
  }
}
