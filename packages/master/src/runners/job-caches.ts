import { addressToValue, resolveSettings, returnerNames } from '@brine/returners';
import { ReturnerWorkers, WorkerPool } from '@brine/runtime';
import { type Dict, dict, type Value } from '@brine/values';
import type { RunnerHost } from './call.ts';

const LIMITS = { maxWorkers: 2, maxQueued: 200 };
const QUERY_TIMEOUT_MS = 120_000;

/** Reads job caches in databases, for the `jobs` runner. Their drivers are in the returners' workers. */
export class JobCaches {
  private readonly opts: Dict;
  private readonly pool: ReturnerWorkers;

  constructor({ opts, log, counters }: RunnerHost, idleMs: number) {
    this.opts = opts;
    this.pool = new ReturnerWorkers(
      (kind) => new WorkerPool({ name: 'job_cache', program: `${kind}-worker`, ...LIMITS, idleMs, log, counters }),
    );
  }

  query(returner: string, query: string, argument: string): Promise<Value> {
    const { opts } = this;
    const [name] = returnerNames(opts, returner, 'cache', 'ext_source');
    if (!name) throw new Error('ext_source names no returner');
    const address = addressToValue({ name, opts, settings: resolveSettings({ name }, [opts]) });
    return this.pool.run({
      name: 'query',
      argument: address.update(dict({ query, argument })),
      timeoutMs: QUERY_TIMEOUT_MS,
    });
  }

  close(reason: string): Promise<void> {
    return this.pool.close(reason);
  }
}
