import { setTimeout as delay } from 'node:timers/promises';
import {
  type Beacon,
  BUILT_IN,
  builtInFault,
  type Entry,
  type Sensor,
  type SensorScope,
  workerSensor,
} from '@brine/beacons';
import { errorMessage } from '@brine/host';
import { hasExtension } from '@brine/plugin';
import { WorkerPool } from '@brine/runtime';
import { type Dict, dict, numberAt, type Value } from '@brine/values';
import type { MinionCore } from '../core.ts';
import type { BeaconStep } from './tasks.ts';

const MAX_SHARED_WORKERS = 64;
/** A poll waits this long for the one before it, and so mostly gets the same worker. */
const PATIENCE_MS = 250;
/** A poll that takes this long, and longer than its interval, is ended. */
const POLL_LIMIT_SECONDS = 600;
const CLOSE_LIMIT_MS = 2000;
const NEVER_MS = 2 ** 31 - 1;

/** Puts each beacon where it runs: in the daemon, in workers that beacons share, or in one of its own. */
export class Sensors {
  private readonly core: MinionCore;
  private readonly shared: WorkerPool;
  private turn: Promise<unknown> = Promise.resolve();

  constructor(core: MinionCore) {
    this.core = core;
    this.shared = this.openPool(MAX_SHARED_WORKERS, (numberAt(core.opts, 'worker_idle_timeout') ?? 20) * 1000);
  }

  /** Undefined too if a user's module has taken its name. */
  builtIn({ module }: Entry): Beacon | undefined {
    return hasExtension(this.core.opts, 'beacons', module) ? undefined : BUILT_IN.get(module);
  }

  available(): Promise<Value> {
    return this.runShared('available');
  }

  async fault(entry: Entry): Promise<string | undefined> {
    const beacon = this.builtIn(entry);
    if (beacon) return builtInFault(beacon, entry);
    const fault = entry.fault ?? (await this.runShared('validateSupplied', entry).catch(errorMessage));
    return typeof fault === 'string' ? fault : undefined;
  }

  open(entry: Entry, scope: SensorScope): { sensor: Sensor; takesBaseline?: boolean } {
    const beacon = this.builtIn(entry);
    if (!beacon) return { sensor: this.openSupplied(entry) };
    for (const warning of beacon.warnings(entry.settings)) scope.log.warning(`Beacon ${entry.name}: ${warning}`);
    const poll = (memory: Dict) => this.runShared('poll', entry, memory) as Promise<[Dict[], Dict]>;
    const { settings } = entry;
    const sensor = 'open' in beacon ? beacon.open(settings, scope) : workerSensor(beacon, settings, scope, poll);
    return { sensor, takesBaseline: beacon.takesBaseline };
  }

  close(): Promise<void> {
    return this.shared.close('the minion was stopped');
  }

  private openSupplied(entry: Entry): Sensor {
    const pool = this.openPool(1, NEVER_MS);
    return {
      poll: () => this.run(pool, 'pollSupplied', entry) as Promise<Dict[]>,
      close: async () => {
        const closed = pool.size > 0 && this.run(pool, 'closeSupplied', entry);
        const tooLate = delay(CLOSE_LIMIT_MS, undefined, { ref: false });
        await Promise.race([closed, tooLate]).finally(() => pool.close('the beacon was stopped'));
      },
    };
  }

  private openPool(maxWorkers: number, idleMs: number): WorkerPool {
    const { log, counters } = this.core;
    const size = { maxWorkers, maxQueued: MAX_SHARED_WORKERS, idleMs };
    return new WorkerPool({ name: 'beacon', program: 'job-worker', log, counters, ...size });
  }

  private runShared(step: BeaconStep, entry?: Entry, memory?: Dict): Promise<Value> {
    const patience = delay(PATIENCE_MS, undefined, { ref: false });
    const result = Promise.race([this.turn, patience]).then(() => this.run(this.shared, step, entry, memory));
    this.turn = result.catch(() => undefined);
    return result;
  }

  private run(pool: WorkerPool, step: BeaconStep, entry?: Entry, memory?: Dict): Promise<Value> {
    const request = dict({ step, name: entry?.name ?? '', config: entry?.config, memory });
    const timeoutMs = Math.min(NEVER_MS, Math.max(POLL_LIMIT_SECONDS, entry?.intervalSeconds ?? 0) * 1000);
    return pool.run({ ...this.core.workshop.task('beacon', request), timeoutMs });
  }
}
