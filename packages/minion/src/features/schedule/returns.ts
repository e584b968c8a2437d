import { setTimeout as delay } from 'node:timers/promises';
import { generateNonce } from '@brine/crypto';
import { errorMessage, generateJid } from '@brine/host';
import { Dict } from '@brine/values';
import type { MinionCore } from '../../core.ts';
import { keepResult } from '../../durable/in-worker.ts';
import { JobJournal } from '../../durable/journal.ts';
import { Backoff } from '../../link/backoff.ts';
import { sendable } from '../../outbox.ts';

/** Returns that wait for the master. One more pushes out the oldest. */
const MAX_WAITING = 1000;

interface Waiting {
  readonly jid: string;
  /** Only if it could not be written. */
  readonly result?: Dict | undefined;
}

/** Gives a way to send scheduled jobs' returns to the master, in order, across outages and restarts. */
export function returnSender(core: MinionCore): (result: Dict) => void {
  const { opts, log, counters, link, cleanups, ready, inBackground } = core;
  if (!link) return () => {};
  const [journal, stop] = [new JobJournal(opts, 'journal_scheduled'), new AbortController()];
  const waiting: Waiting[] = journal.jids().map((jid) => ({ jid }));
  let isSending = false;
  cleanups.add(() => stop.abort());
  const deliver = async ({ jid, result = journal.read(jid)?.result }: Waiting): Promise<void> => {
    const [nonce, backoff] = [generateNonce(), new Backoff(opts)];
    while (result && !stop.signal.aborted) {
      try {
        await link.request('_return', sendable(result), { nonce, tries: 1 });
        return journal.remove(jid);
      } catch (error) {
        if (counters.add('returns_delayed')) log.warning(`Cannot return a scheduled job yet: ${errorMessage(error)}`);
        await delay(backoff.nextMs(), undefined, { signal: stop.signal }).catch(() => undefined);
      }
    }
  };
  const drain = async (): Promise<void> => {
    if (isSending) return;
    isSending = true;
    for (let next = waiting.shift(); next && !stop.signal.aborted; next = waiting.shift()) {
      await deliver(next).catch((error) => log.error(`Cannot return a scheduled job: ${errorMessage(error)}`));
    }
    isSending = false;
  };
  inBackground('return scheduled jobs', ready.then(drain));
  return (result) => {
    const jid = generateJid();
    waiting.push({ jid, result: keepResult(journal, jid, new Dict(), result, log) ? undefined : result });
    for (const dropped of waiting.splice(0, Math.max(0, waiting.length - MAX_WAITING))) {
      journal.remove(dropped.jid);
      if (counters.add('own_returns_dropped')) {
        log.error(`Dropped the return of a scheduled job: ${MAX_WAITING} are waiting for the master`);
      }
    }
    void drain();
  };
}
