import { setTimeout as delay } from 'node:timers/promises';
import { errorMessage, generateJid } from '@brine/host';
import { listJob, publishedJob, unlistJob, WorkerPool } from '@brine/runtime';
import { Dict, dict, numberAt, textAt, truthy } from '@brine/values';
import {
  describeCall,
  type Ending,
  type RunnerCall,
  type RunnerHost,
  type RunnerResult,
  type StartedCall,
  type WorkerRequest,
} from './call.ts';
import { FleetServices } from './fleet-services.ts';
import { JobCaches } from './job-caches.ts';
import { runnerServices } from './services.ts';
import { type Turn, Turnstile, type TurnstileLimits } from './turnstile.ts';

const LIMITS: TurnstileLimits = { quick: 2, total: 64, waiting: 20_000, slowAfterMs: 250 };
/** Workers beyond the turnstile's, for calls that are made from within another worker. */
const NESTED_WORKERS = 64;
/** In a burst, results are stored this often, so that they share a disk flush. */
const STORE_INTERVAL_MS = 50;
/** A runner is listed for `jobs.master` once it has run this long. Listing costs more than a quick one does. */
const LIST_AFTER_MS = 100;
const MASK = '**********';

/** Runs runners and wheel functions in warm workers, with Salt's events around each, and stores the results. */
export class Dispatcher {
  /** What orchestration and `saltutil` ask of the master. */
  readonly fleet: FleetServices;
  private readonly host: RunnerHost;
  private readonly limits: TurnstileLimits;
  private readonly turnstile: Turnstile;
  private readonly pool: WorkerPool;
  private readonly caches: JobCaches;
  private readonly unfinished = new Set<Promise<RunnerResult>>();
  private inWorkers = 0;
  private lastStoreAt = Number.NEGATIVE_INFINITY;
  private nextStore: Promise<void> | undefined;

  constructor(host: RunnerHost, limits = LIMITS) {
    const { opts, log, counters } = host;
    this.host = host;
    this.limits = limits;
    this.fleet = new FleetServices(host, (call) => this.run(call));
    this.turnstile = new Turnstile(limits);
    counters.watch('workers', 'runner', () => this.turnstile.state);
    const idleMs = (numberAt(opts, 'worker_idle_timeout') ?? 20) * 1000;
    const size = { maxWorkers: limits.total + NESTED_WORKERS, maxQueued: 0, idleMs };
    this.pool = new WorkerPool({ name: 'runner', program: 'runner-worker', setup: opts, log, counters, ...size });
    this.caches = new JobCaches(host, idleMs);
  }

  /** Never rejects: a fault is a result whose `success` is false. */
  run(call: RunnerCall): Promise<RunnerResult> {
    return this.start(call).finished;
  }

  start(call: RunnerCall): StartedCall {
    const jid = call.jid ?? generateJid();
    const tag = `salt/${call.client === 'runner' ? 'run' : 'wheel'}/${jid}`;
    const finished = this.conduct(call, jid, tag).finally(() => this.unfinished.delete(finished));
    this.unfinished.add(finished);
    return { jid, tag, finished };
  }

  /** Ends the calls that are under way or waiting. Each is stored and announced as a failure. */
  async close(reason: string): Promise<void> {
    await Promise.all([this.pool.close(reason), this.caches.close(reason)]);
    this.fleet.close();
    await Promise.all(this.unfinished);
  }

  private async conduct(call: RunnerCall, jid: string, tag: string): Promise<RunnerResult> {
    const report = describeCall(call, jid);
    await this.announce(`${tag}/new`, report);
    const ending = await this.perform(call, jid, tag).catch(
      (error): Ending => ({ value: errorMessage(error), status: 'failed', success: false }),
    );
    const retcode = ending.status === 'failed' ? 1 : undefined;
    report.update(dict({ return: ending.value, success: ending.success, retcode }));
    const published = withoutSecrets(call, report);
    await this.remember(jid, published).catch((error) =>
      this.host.log.error(`Cannot store the result of ${call.name} (job ${jid}): ${errorMessage(error)}`),
    );
    await this.announce(`${tag}/ret`, published);
    return { ...ending, report };
  }

  private async perform(call: RunnerCall, jid: string, tag: string): Promise<Ending> {
    const instant = this.host.answer?.(call);
    if (instant) return instant;
    const turn = call.nested ? undefined : await this.takeTurn();
    const { services, close } = runnerServices(this.host, this.fleet, { call, tag, turn, caches: this.caches });
    // A worker's start does not make its call slow. On a busy host each new worker would otherwise bring on the next.
    const isNewWorker = this.inWorkers++ >= this.pool.size;
    if (!isNewWorker) turn?.startClock();
    const { onAssigned, unlist } = this.listing(call, jid);
    try {
      const { client, name, args, kwargs, user, saltenv = null } = call;
      const argument: WorkerRequest = [client, name, [...args], kwargs, jid, user, saltenv, isNewWorker];
      return Object.fromEntries(
        (await this.pool.run({ name: 'runner', argument, services, onAssigned })) as Dict,
      ) as Ending;
    } finally {
      this.inWorkers--;
      unlist();
      close();
      turn?.end();
    }
  }

  private listing(call: RunnerCall, jid: string): { onAssigned(pid: number): void; unlist(): void } {
    const { opts, log } = this.host;
    let timer: NodeJS.Timeout | undefined;
    let isListed = false;
    return {
      onAssigned(pid) {
        const list = () => (isListed = listJob(opts, publishedJob(describeCall(call, jid)), pid, log));
        if (call.client === 'runner') timer = setTimeout(list, LIST_AFTER_MS);
      },
      unlist() {
        clearTimeout(timer);
        if (isListed) unlistJob(opts, jid);
      },
    };
  }

  private takeTurn(): Promise<Turn> {
    const turn = this.turnstile.enter();
    if (turn) return turn;
    const message = `${this.limits.waiting} runner calls are already waiting`;
    if (this.host.counters.add('runner_calls_refused')) this.host.log.error(`Refused a runner call: ${message}`);
    throw new Error(message);
  }

  private async announce(tag: string, data: Dict): Promise<void> {
    try {
      await this.host.fire(tag, data);
    } catch (error) {
      this.host.log.error(`Cannot send the event ${tag}: ${errorMessage(error)}`);
    }
  }

  private async remember(jid: string, report: Dict): Promise<void> {
    const { opts } = this.host;
    if (!truthy(opts.get('runner_returns')) || !truthy(opts.get('job_cache'))) return;
    if (performance.now() - this.lastStoreAt < STORE_INTERVAL_MS) {
      this.nextStore ??= delay(STORE_INTERVAL_MS).finally(() => (this.nextStore = undefined));
      await this.nextStore;
    }
    this.lastStoreAt = performance.now();
    const [id, store] = [textAt(opts, 'id') ?? '', await this.host.store()];
    await Promise.all([
      store.addJob({ jid, load: dict({ fun: report.get('fun'), tgt: id, user: report.get('user') }), minions: [] }),
      store.addReturn({ jid, minion: id, result: dict({ return: report }), receivedAt: Date.now() }),
    ]);
  }
}

/**
 * A new private key, and the config with its passwords, go to the caller alone: events and stored jobs reach databases,
 * dashboards and users with fewer rights.
 */
function withoutSecrets({ client, name }: RunnerCall, report: Dict): Dict {
  const value = report.get('return');
  if (client !== 'wheel' || !(value instanceof Dict)) return report;
  if (name === 'config.values') return report.copy().set('return', MASK);
  return value.has('priv') ? report.copy().set('return', value.copy().set('priv', MASK)) : report;
}
