import { setTimeout as delay } from 'node:timers/promises';
import type { Logger } from '@brine/host';
import { isCluster, openPostgres, StoreUnavailable } from '@brine/store';
import type { Dict } from '@brine/values';

const RETRY_MS = 1000;

/** Hosts come back from a power cut in any order. False if the master is told to stop first. */
export async function awaitDatabase(opts: Dict, log: Logger, stop: AbortSignal): Promise<boolean> {
  let told = '';
  while (isCluster(opts) && !stop.aborted) {
    try {
      (await openPostgres(opts)).close();
      break;
    } catch (error) {
      if (!(error instanceof StoreUnavailable)) throw error;
      if (error.message !== told) log.error(`${error.message}. The master waits for it`);
      told = error.message;
      await delay(RETRY_MS, undefined, { signal: stop }).catch(() => undefined);
    }
  }
  return !stop.aborted;
}
