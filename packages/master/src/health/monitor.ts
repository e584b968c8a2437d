import {
  type Alert,
  describeAlert,
  epochSeconds,
  HEALTH_DOCUMENTS,
  type HealthSettings,
  statusOf,
} from '@brine/runner';
import { Dict, dict } from '@brine/values';
import type { MasterCore } from '../core.ts';
import { Prober } from '../presence/prober.ts';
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
  private readonly series = new Series([]);
  private countsBefore = new Map<string, number>();

  constructor(core: MasterCore, settings: HealthSettings) {
    this.core = core;
    this.settings = settings;
    this.standings = new Standings(core, settings.alerts.states_failing.forget_after);
    this.prober = new Prober(core, ({ id, skew }) => this.standings.noteAnswer(id, skew));
    this.sampler = new Sampler(core, settings, this.prober);
    this.judge = new Judge(core.alerts, settings.alerts, core.log);
  }

  async start(): Promise<void> {
    const { store, activity, roster } = this.core;
    await this.standings.load();
    this.series.points.push(...((await store.documents.get<Point[]>(HEALTH_DOCUMENTS.series, '')) ?? []));
    activity.on('signIn', (id) => roster.noteSignIn(id));
    activity.on('ping', (seconds) => this.series.notePing(seconds));
    activity.on('return', (id, load, wasAsked) => {
      if (wasAsked) this.standings.noteAnswer(id);
      if (load.get('fun') !== 'saltutil.find_job')
        this.series.noteReturn(callsOf(load).every((call) => call.succeeded));
      this.standings.noteStates(id, load);
    });
    activity.once('ready', () => this.prober.start());
  }

  stop(): void {
    this.prober.close();
  }

  async save(): Promise<void> {
    await this.standings.save();
    await this.core.store.documents.put(HEALTH_DOCUMENTS.series, '', this.series.toKeep());
  }

  /** Raises and resolves the built-in alerts. */
  async check(): Promise<void> {
    const { opts, counters, alerts } = this.core;
    this.prober.upkeep(this.settings.ping_timeout * 1000);
    const queues = await counters.queues();
    const grown = [...counters.all()].map(
      ([name, count]) => [name, count - (this.countsBefore.get(name) ?? 0)] as const,
    );
    this.countsBefore = new Map(counters.all());
    this.judge.judge({
      opts,
      queues,
      minions: this.standings.survey(),
      pings: this.sampler.latest,
      isGreeting: this.prober.isBehind,
      growth: new Map(grown.filter(([, count]) => count > 0)),
      failingStates: (standing) => this.standings.failingStates(standing),
      reported: (name) => new Set(alerts.find(name)?.items),
    });
  }

  sample(): Promise<void> {
    return this.sampler.run(this.standings.survey());
  }

  /** Ends a step of the series, and puts the master's health on the bus. */
  report(): void {
    const { time: _, ...activity } = this.series.advance();
    this.core.bus.fire('brine/health', this.overview().update(dict({ ...activity, master: this.core.opts.get('id') })));
  }

  counts(): MinionCounts {
    const minions = this.standings.survey();
    const up = minions.filter(({ downSince }) => downSince === undefined).length;
    const failing = minions.filter((standing) => this.standings.failingStates(standing) > 0).length;
    const pending = this.core.keyring.folders.list('pending').length;
    return { accepted: minions.length, up, down: minions.length - up, pending, failing };
  }

  overview(): Dict {
    const open: Alert[] = this.core.alerts.open();
    return dict({
      status: statusOf(open),
      started: this.startedAt,
      minions: this.counts(),
      alerts: open.map(describeAlert),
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
