import { errorMessage } from '@brine/host';
import { type StoreFault, storePath } from '@brine/store';
import type { MasterCore } from '../core.ts';

const ALERT = 'store_failing';
/** Small writes can succeed on a disk that is as good as full. */
const CLEAR_AFTER_MS = 10_000;

const REMEDIES: Readonly<Record<StoreFault['kind'], string>> = {
  disk: 'Free some space, or mend the disk. New jobs are refused and minions keep their results; no restart is needed.',
  away: 'Bring PostgreSQL back, or mend the way to it. New jobs are refused and minions keep their results; no restart is needed.',
  damage: 'Run `salt-run store.check`. Then stop the master, and use `salt-run store.restore` or move the file away.',
};

/** Raises an alert while the store cannot do its work. */
export function watchStore({ opts, log, store, alerts, records, cleanups }: MasterCore): void {
  let timer: NodeJS.Timeout | undefined;
  const retry = async (): Promise<void> => {
    timer = undefined;
    try {
      await Promise.all([store.documents.put('store', 'last_written', Date.now()), records.saveUnsaved()]);
      if (!timer) alerts.resolve(ALERT, 'disk');
    } catch (error) {
      log.debug(`The store is still failing: ${errorMessage(error)}`);
    }
  };
  store.onFault(({ kind, message }) => {
    const summary = `The store ${storePath(opts)} is failing: ${message}`;
    alerts.raise({ name: ALERT, subject: kind, severity: 'critical', summary, remedy: REMEDIES[kind] });
    if (kind !== 'disk') return;
    clearTimeout(timer);
    timer = setTimeout(retry, CLEAR_AFTER_MS);
  });
  cleanups.add(() => {
    store.onFault(() => {});
    clearTimeout(timer);
  });
}
