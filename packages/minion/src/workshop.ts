import type { ServiceDesk } from '@brine/events';
import { collectGrains, resolveNetworkGrains } from '@brine/grains';
import { type Counters, errorMessage, type Logger } from '@brine/host';
import { hasCustomGrains, type MinionData, pillarLoad, type Task, usesLocalFiles, WorkerPool } from '@brine/runtime';
import { Dict, dict, numberAt, textsAt, type Value } from '@brine/values';
import type { MasterLink } from './link/master-link.ts';

const DEFAULT_MAX_JOBS = 64;
const MAX_QUEUED_JOBS = 1000;

/** A minion's grains and pillar, and the workers that run its jobs with a copy of them. */
export class Workshop {
  readonly data: MinionData;
  readonly pool: WorkerPool;
  /** What a job may ask of the daemon. */
  readonly services: Record<string, (argument: Value) => Value | Promise<Value>> = {
    request: (argument) => (this.link as MasterLink).request(...(argument as [string, Dict])),
    ask: (argument) => (this.desk as ServiceDesk).ask(...(argument as [string, Value])),
    adoptPillar: (pillar) => this.adoptPillar(pillar as Dict),
    refreshGrains: (collected) => this.adoptGrains(collected as Dict | null),
  };
  private readonly log: Logger;
  private link: MasterLink | undefined;
  private desk: ServiceDesk | undefined;
  private readonly pillarListeners: (() => void)[] = [];
  private networkGrains = new Dict();

  constructor(opts: Dict, log: Logger, counters: Counters, known?: Pick<MinionData, 'grains' | 'pillar'>) {
    this.log = log;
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

  useMaster(link: MasterLink): void {
    this.link = link;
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
  task(name: string, details: Value): Task {
    const { link, desk, services } = this;
    return {
      name,
      argument: dict({ ...this.data, hasMaster: link !== undefined, hasDaemon: desk !== undefined, details }),
      services,
    };
  }

  async refreshPillar(): Promise<void> {
    const link = usesLocalFiles(this.data.opts) ? undefined : this.link;
    const pillar = await (link ? link.request('_pillar', pillarLoad(this.data)) : this.run('pillar', null));
    this.adoptPillar(pillar instanceof Dict ? pillar : dict({ _errors: ['The master sent no pillar. See its log.'] }));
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

  private adoptPillar(pillar: Dict): null {
    for (const error of textsAt(pillar, '_errors')) this.log.error(`Pillar: ${error.split('\n')[0]}`);
    this.data.pillar = pillar;
    for (const listener of this.pillarListeners) listener();
    return null;
  }
}
