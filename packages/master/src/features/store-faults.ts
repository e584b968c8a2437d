import { errorMessage } from '@brine/host';
import { inspectDatabase, type StoreFault, storePath } from '@brine/store';
import { dict } from '@brine/values';
import type { MasterCore } from '../core.ts';

export const STORE_ALERT = 'store_failing';
/** Small writes can succeed on a disk that is as good as full, and a database that is back may go again. */
const CLEAR_AFTER_MS = { disk: 10_000, away: 3000 };

const MEANWHILE = 'New jobs are refused and minions keep their results; no restart is needed.';
const REMEDIES: Readonly<Record<StoreFault['kind'], string>> = {
  disk: `Free some space, or mend the disk. ${MEANWHILE}`,
  away: `Bring PostgreSQL back, or mend this master's way to it. ${MEANWHILE}`,
  damage: 'Run `salt-run store.check`. Then stop the master, and use `salt-run store.restore` or move the file away.',
};
const DAMAGED_DATABASE = "Read PostgreSQL's log, and restore the database from a backup.";

/** Raises an alert while the store cannot do its work. Nothing about that alert needs the store. */
export function watchStore({ opts, log, counters, store, alerts, records, desk, cleanups }: MasterCore): void {
  const { postgres } = store;
  const timers = new Map<StoreFault['kind'], NodeJS.Timeout>();
  const retry = async (kind: keyof typeof CLEAR_AFTER_MS): Promise<void> => {
    timers.delete(kind);
    try {
      await Promise.all([store.documents.put('store', 'last_written', Date.now()), records.saveUnsaved()]);
      if (!timers.has(kind)) alerts.resolve(STORE_ALERT, kind);
    } catch (error) {
      log.debug(`The store is still failing: ${errorMessage(error)}`);
      if (postgres && !isStopped) retryLater(kind);
    }
  };
  const retryLater = (kind: keyof typeof CLEAR_AFTER_MS): void => {
    clearTimeout(timers.get(kind));
    timers.set(kind, setTimeout(retry, CLEAR_AFTER_MS[kind], kind));
  };
  let isStopped = false;
  store.onFault(({ kind, message }) => {
    const summary = `The store ${postgres?.name ?? storePath(opts)} is failing: ${message}`;
    const remedy = postgres && kind === 'damage' ? DAMAGED_DATABASE : REMEDIES[kind];
    alerts.raise({ name: STORE_ALERT, subject: kind, severity: 'critical', summary, remedy });
    if (kind !== 'damage') retryLater(kind);
  });
  cleanups.add(() => {
    isStopped = true;
    store.onFault(() => {});
    for (const timer of timers.values()) clearTimeout(timer);
  });
  if (!postgres) return;
  desk.add('store.inspect', async () => dict(await inspectDatabase(postgres)));
  if (alerts.find(STORE_ALERT, 'away')) retryLater('away');
  counters.watch('requests', 'store', () => ({ waiting: postgres.waiting, fault: postgres.fault?.message }));
  postgres.events
    .on('recovery', () => log.warning(`The store ${postgres.name} answers again`))
    .on('overflow', () => counters.add('store_calls_refused'))
    .on('watchFailed', (topic, error) => {
      if (counters.add('store_reads_failed')) log.error(`Cannot follow the cluster's ${topic}: ${errorMessage(error)}`);
    });
}
