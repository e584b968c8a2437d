import { setTimeout as delay } from 'node:timers/promises';
import type { Logger } from '@brine/host';
import { isCluster, openPostgres, StoreUnavailable } from '@brine/store';
import type { Dict } from '@brine/values';
import { type RunningMaster, startMaster } from './master.ts';

const RETRY_MS = 1000;

/** Hosts come back from a power cut in any order. Undefined if the master is told to stop first. */
export async function startWhenDatabaseAnswers(
  opts: Dict,
  log: Logger,
  stop: AbortSignal,
): Promise<RunningMaster | undefined> {
  let told = '';
  while (!stop.aborted) {
    try {
      // No port is bound while there is no database. It can still go away during the start.
      if (isCluster(opts)) (await openPostgres(opts)).close();
      return await startMaster(opts, log);
    } catch (error) {
      if (!(error instanceof StoreUnavailable)) throw error;
      if (error.message !== told) log.error(`${error.message}. The master waits for it`);
      told = error.message;
      await delay(RETRY_MS, undefined, { signal: stop }).catch(() => undefined);
    }
  }
  return undefined;
}
