import type { ServiceDesk } from '@brine/events';
import { collectGrains, resolveNetworkGrains } from '@brine/grains';
import { type Counters, errorMessage, type Logger } from '@brine/host';
import { ALL_MASTERS } from '@brine/plugin';
import { hasCustomGrains, type MinionData, pillarLoad, type Task, usesLocalFiles, WorkerPool } from '@brine/runtime';
import { Dict, dict, numberAt, textsAt, type Value } from '@brine/values';
import type { MasterLink } from './link/master-link.ts';
import type { Masters } from './link/masters.ts';

const DEFAULT_MAX_JOBS = 64;
const MAX_QUEUED_JOBS = 1000;

type Relayed = [command: string, load: Dict, origin?: string | null, to?: string | null];

/** A minion's grains and pillar, and the workers that run its jobs with a copy of them. */
export class Workshop {
  readonly data: MinionData;
  readonly pool: WorkerPool;
  /** What a job may ask of the daemon. */
  readonly services: Record<string, (argument: Value) => Value | Promise<Value>> = {
    request: (argument) => this.relay(...(argument as Relayed)),
    ask: (argument) => (this.desk as ServiceDesk).ask(...(argument as [string, Value])),
    adoptPillar: (argument) => {
      // A job that an earlier release started sends the pillar alone.
      const [pillar, origin] = (Array.isArray(argument) ? argument : [argument]) as [Dict, string?];
      const sender = this.masters?.find(origin) ?? this.masters?.leading;
      for (const link of this.pillarSources()) {
        if (link.realm !== sender?.realm) this.refreshPillar(link).catch((error) => this.report('get pillar', error));
      }
      return this.adoptPillar(pillar, sender);
    },
    refreshGrains: (collected) => this.adoptGrains(collected as Dict | null),
  };
  private readonly log: Logger;
  private readonly counters: Counters;
  private masters: Masters | undefined;
  /** Of a minion with several masters, by realm. */
  private readonly pillars = new Map<string, Dict>();
  private desk: ServiceDesk | undefined;
  private readonly pillarListeners: (() => void)[] = [];
  private networkGrains = new Dict();

  constructor(opts: Dict, log: Logger, counters: Counters, known?: Pick<MinionData, 'grains' | 'pillar'>) {
    this.log = log;
    this.counters = counters;
    this.data = { opts, grains: known?.grains ?? collectGrains(opts, log), pillar: known?.pillar ?? new Dict() };
    const limit = numberAt(opts, 'process_count_max') ?? -1;
    this.pool = new WorkerPool({
      name: 'job',
      program: 'job-worker',
      maxWorkers: limit > 0 ? limit : DEFAULT_MAX_JOBS,
      maxQueued: MAX_QUEUED_JOBS,
      idleMs: (numberAt(opts, 'worker_idle_timeout') ?? 20) * 1000,
      log,
      counters,
    });
  }

  useMasters(masters: Masters): void {
    this.masters = masters;
  }

  /** The minion as a job of this master sees it. */
  dataFor(link = this.masters?.leading): MinionData {
    if (!link || !this.masters?.areSeveral) return this.data;
    const { opts, grains, pillar } = this.data;
    const { host, port } = link.carrier.endpoint;
    return {
      opts: opts.copy().update(dict({ master: host, master_port: port, master_list: opts.get('master') })),
      grains:
        Array.isArray(grains.get('master')) && !this.masters.takesTurns ? grains.copy().set('master', host) : grains,
      pillar: this.pillars.get(link.realm) ?? pillar,
    };
  }

  /** Marks this as the daemon's workshop, whose jobs use its services directly. */
  useDesk(desk: ServiceDesk): void {
    this.desk = desk;
  }

  /** Hears of each new pillar, the first included. */
  onPillar(listener: () => void): void {
    this.pillarListeners.push(listener);
  }

  /** Runs one of `jobTasks` in a worker. */
  run(name: string, details: Value): Promise<Value> {
    return this.pool.run(this.task(name, details));
  }

  /** One of `jobTasks`, for any pool of job workers. */
  task(name: string, details: Value, sender = this.masters?.leading): Task {
    const { masters, desk, services } = this;
    const setting = { hasMaster: masters !== undefined, hasDaemon: desk !== undefined, origin: sender?.origin };
    return { name, argument: dict({ ...this.dataFor(sender), ...setting, details }), services };
  }

  /** From one master, or else from each that is there. */
  async refreshPillar(from?: MasterLink): Promise<void> {
    if (!this.masters || usesLocalFiles(this.data.opts)) {
      this.adoptPillar((await this.run('pillar', null)) as Dict);
      return;
    }
    const sources = from ? [from] : this.pillarSources();
    const fetch = async (link: MasterLink): Promise<void> => {
      const pillar = await link.request('_pillar', pillarLoad(this.dataFor(link)));
      const lacking = dict({ _errors: ['The master sent no pillar. See its log.'] });
      this.adoptPillar(pillar instanceof Dict ? pillar : lacking, link);
    };
    await Promise.all((sources.length > 0 ? sources : [this.masters.leading]).map(fetch));
  }

  async refreshGrains(): Promise<Dict> {
    return this.adoptGrains(hasCustomGrains(this.data.opts) ? ((await this.run('grains', null)) as Dict) : null);
  }

  /** The constructor could not: `_grains` are users' code, and need a worker. */
  async addCustomGrains(): Promise<void> {
    if (!hasCustomGrains(this.data.opts)) return;
    await this.refreshGrains().catch((error) => this.log.error(`Cannot collect custom grains: ${errorMessage(error)}`));
  }

  /** Adds the grains that need DNS. */
  async resolveNames(): Promise<void> {
    this.networkGrains = await resolveNetworkGrains(this.data.opts, this.data.grains);
    this.data.grains = this.data.grains.copy().update(this.networkGrains);
  }

  private adoptGrains(collected: Dict | null): Dict {
    this.data.grains = (collected ?? collectGrains(this.data.opts, this.log)).update(this.networkGrains);
    return this.data.grains;
  }

  private pillarSources(): MasterLink[] {
    return usesLocalFiles(this.data.opts) ? [] : (this.masters?.present() ?? []);
  }

  /** A job's request goes to the master that published it, unless it names another, or all. */
  private relay(...[command, load, origin, to]: Relayed): Promise<Value> {
    const masters = this.masters as Masters;
    const own = masters.find(origin ?? undefined) ?? masters.leading;
    if (to !== ALL_MASTERS) return (to ? masters.named(to) : own).request(command, load);
    return masters.requestOfAll(command, load, own, (error) => this.report(`send ${command}`, error));
  }

  private report(what: string, error: unknown): void {
    if (this.counters.add('other_master_failures')) this.log.warning(`Cannot ${what}: ${errorMessage(error)}`);
  }

  /** The minion's own, for its schedule and beacons, is that of the first master which has given one. */
  private adoptPillar(pillar: Dict, source?: MasterLink): null {
    for (const error of textsAt(pillar, '_errors')) this.log.error(`Pillar: ${error.split('\n')[0]}`);
    const { masters, pillars } = this;
    if (source && masters?.areSeveral && !usesLocalFiles(this.data.opts)) pillars.set(source.realm, pillar);
    const candidates = masters?.takesTurns ? [masters.leading] : (masters?.links ?? []);
    this.data.pillar = candidates.map(({ realm }) => pillars.get(realm)).find(Boolean) ?? pillar;
    for (const listener of this.pillarListeners) listener();
    return null;
  }
}
