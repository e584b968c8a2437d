import { hasReactorEngine, type Reaction, Reactor, readSettings } from '@brine/reactor';
import { resultFromValue, WorkerPool } from '@brine/runtime';
import { type Dict, dict, numberAt, truthy } from '@brine/values';
import type { MinionCore } from '../core.ts';

/** The `reactor` engine, which answers events on the minion's own bus with `caller` reactions. */
export function reactToEvents(core: MinionCore): void {
  const { opts, log, counters, cleanups, desk } = core;
  if (!hasReactorEngine(opts)) {
    if (truthy(opts.get('reactor'))) log.warning("The option 'reactor' does nothing without 'engines: [reactor: {}]'");
    return;
  }
  const reactor = new Reactor({
    ...core,
    maxActive: readSettings(opts).maxWorkers,
    oneByOne: true,
    openPool(maxWorkers) {
      const size = { maxWorkers, maxQueued: 0, idleMs: (numberAt(opts, 'worker_idle_timeout') ?? 20) * 1000 };
      const pool = new WorkerPool({ name: 'reactor', program: 'reactor-worker', setup: opts, log, counters, ...size });
      cleanups.add(() => pool.close('the minion was stopped'));
      return pool;
    },
    ask: (service, argument) => desk.ask(service, argument),
    perform: (reaction) => call(core, reaction),
  });
  cleanups.add(() => reactor.close());
}

async function call({ workshop, ready }: MinionCore, { kind, fun, args, kwargs }: Reaction): Promise<void> {
  if (kind !== 'caller') throw new Error("a minion runs only 'caller' reactions");
  await ready;
  const { error, retcode } = resultFromValue((await workshop.run('call', dict({ name: fun, args, kwargs }))) as Dict);
  if (error) throw error;
  if (retcode !== 0) throw new Error(`it ended with return code ${retcode}`);
}
