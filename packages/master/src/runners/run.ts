import { socketLink } from '@brine/client';
import { askDaemon, fireIfRunning } from '@brine/events';
import { Counters, type Logger } from '@brine/host';
import { inspectDatabase, openStore, type Store } from '@brine/store';
import { type Dict, dict, type Value } from '@brine/values';
import type { RunnerCall, RunnerResult } from './call.ts';
import { Dispatcher } from './dispatcher.ts';

/** Runs one call outside the daemon, as `salt-run` does. The master may be Salt's, and need not be up. */
export async function runRunner(opts: Dict, log: Logger, call: RunnerCall): Promise<RunnerResult> {
  let store: Promise<Store> | undefined;
  const open = (): Promise<Store> => (store ??= openStore(opts));
  // Only this process has the database's password, and these need no daemon.
  const ask = async (service: string, argument: Value): Promise<Value> => {
    const { postgres } = ['store.inspect', 'store.move'].includes(service) ? await open() : {};
    if (!postgres) return askDaemon(opts, service, argument);
    if (service === 'store.inspect') return dict(await inspectDatabase(postgres));
    return (await import('../cluster/move.ts')).moveMaster(opts, postgres);
  };
  const dispatcher = new Dispatcher({
    opts,
    log,
    store: open,
    counters: new Counters(),
    fire: (tag, data) => fireIfRunning(opts, [{ tag, data }]),
    ask,
    link: (user) => socketLink(opts, user),
  });
  try {
    return await dispatcher.run(call);
  } finally {
    void dispatcher.close('the runner ended');
    await (await store?.catch(() => undefined))?.close();
  }
}
