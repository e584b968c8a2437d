import { setTimeout as delay } from 'node:timers/promises';
import { generateNonce } from '@brine/crypto';
import { errorMessage } from '@brine/host';
import type { Dict } from '@brine/values';
import type { MinionCore } from '../../core.ts';
import { Backoff } from '../../link/backoff.ts';
import { sendable } from '../../outbox.ts';

/** Returns that wait for the master. One more pushes out the oldest. */
const MAX_WAITING = 1000;

/** Gives a way to send scheduled jobs' returns to the master, in order, however long it is away. */
export function returnSender({ opts, log, counters, link, cleanups }: MinionCore): (result: Dict) => void {
  const [waiting, stop] = [[] as Dict[], new AbortController()];
  let isSending = false;
  cleanups.add(() => stop.abort());
  const deliver = async (result: Dict): Promise<void> => {
    const [nonce, backoff] = [generateNonce(), new Backoff(opts)];
    while (!stop.signal.aborted) {
      try {
        await link?.request('_return', result, { nonce, tries: 1 });
        return;
      } catch (error) {
        if (counters.add('returns_delayed')) log.warning(`Cannot return a scheduled job yet: ${errorMessage(error)}`);
        await delay(backoff.nextMs(), undefined, { signal: stop.signal }).catch(() => undefined);
      }
    }
  };
  const drain = async (): Promise<void> => {
    isSending = true;
    for (let next = waiting.shift(); next; next = waiting.shift()) await deliver(sendable(next));
    isSending = false;
  };
  return (result) => {
    if (waiting.push(result) > MAX_WAITING) {
      waiting.shift();
      if (counters.add('own_returns_dropped')) {
        log.error(`Dropped the return of a scheduled job: ${MAX_WAITING} are waiting for the master`);
      }
    }
    if (!isSending) void drain();
  };
}
