import { socketLink } from '@brine/client';
import { askDaemon, fireIfRunning } from '@brine/events';
import { Counters, type Logger } from '@brine/host';
import { openStore, type Store } from '@brine/store';
import type { Dict } from '@brine/values';
import type { RunnerCall, RunnerResult } from './call.ts';
import { Dispatcher } from './dispatcher.ts';

/** Runs one call outside the daemon, as `salt-run` does. The master may be Salt's, and need not be up. */
export async function runRunner(opts: Dict, log: Logger, call: RunnerCall): Promise<RunnerResult> {
  let store: Promise<Store> | undefined;
  const dispatcher = new Dispatcher({
    opts,
    log,
    store: () => (store ??= openStore(opts)),
    counters: new Counters(),
    fire: (tag, data) => fireIfRunning(opts, [{ tag, data }]),
    ask: (service, argument) => askDaemon(opts, service, argument),
    link: (user) => socketLink(opts, user),
  });
  try {
    return await dispatcher.run(call);
  } finally {
    void dispatcher.close('the runner ended');
    await (await store?.catch(() => undefined))?.close();
  }
}
