// The worker's half of a journalled job. It holds if the daemon ends meanwhile, as it does when the job restarts it.
import { errorMessage, type Logger, sleepSync } from '@brine/host';
import { CommandError } from '@brine/plugin';
import { askFromOutside, type Daemon, resultFromValue } from '@brine/runtime';
import { type Dict, dict, type Value } from '@brine/values';
import { JobJournal } from './journal.ts';

/** The service by which a daemon stands in for the one that started a job. */
export const ORPHAN_SERVICE = 'job.orphan';

/** The service that takes a result which could not be written. */
export const UNKEPT_SERVICE = 'job.unkept';

const SUCCESSOR_TIMEOUT_MS = 300_000;
const SUCCESSOR_POLL_MS = 500;

/** Gives `result`, and whether the journal has it; nothing if the next daemon has already given the job up. */
export function runJournalled(opts: Dict, jid: string, publication: Dict, daemon: Daemon, work: () => Dict): Value {
  const journal = new JobJournal(opts);
  if (!journal.claim(jid)) return null;
  daemon.outlive(successorOf(opts));
  const result = work();
  const kept = keepResult(journal, jid, publication, result, daemon.log);
  // What is returned reaches only the daemon that started the job. A call also reaches the next.
  if (!kept) daemon.call(UNKEPT_SERVICE, [jid, result]);
  return dict({ result, kept });
}

export function keepResult(journal: JobJournal, jid: string, publication: Dict, result: Dict, log: Logger): boolean {
  try {
    journal.finish(jid, publication, result);
    return true;
  } catch (error) {
    log.warning(`The result of job ${jid} is in memory only, since it cannot be written: ${errorMessage(error)}`);
    return false;
  }
}

function successorOf(opts: Dict): Daemon['call'] {
  let waitedMs = 0;
  return (service, argument = null) => {
    for (;;) {
      const started = performance.now();
      const answer = attempt(() => askFromOutside(opts, ORPHAN_SERVICE, [service, argument]));
      if (answer !== undefined) {
        waitedMs = 0;
        const { value, error } = resultFromValue(answer as Dict);
        if (error) throw error;
        return value;
      }
      if (waitedMs >= SUCCESSOR_TIMEOUT_MS) throw new CommandError('The minion was stopped, and has not started again');
      sleepSync(SUCCESSOR_POLL_MS);
      waitedMs += performance.now() - started;
    }
  };
}

/** The service's own faults come as a value, so a throw means that no daemon answered. */
function attempt(ask: () => Value): Value | undefined {
  try {
    return ask();
  } catch {
    return undefined;
  }
}
