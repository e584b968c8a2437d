import { setTimeout as delay } from 'node:timers/promises';
import { type Cleanups, type Counters, errorMessage, type Logger, UserError } from '@brine/host';
import { CommandError, type Context, hasExtension } from '@brine/plugin';
import { engineEntries } from '@brine/reactor';
import { Dict, dict, str, textAt, truthy, type Value } from '@brine/values';
import { WorkerPool } from '../workers/pool.ts';
import type { Task } from '../workers/worker.ts';

const LOOK_AGAIN_MS = 2000;
const FIRST_PAUSE_MS = 1000;
const LONGEST_PAUSE_MS = 60_000;

export interface EngineScope {
  readonly opts: Dict;
  readonly log: Logger;
  readonly counters: Counters;
  readonly cleanups: Cleanups;
  /** The worker that runs `runEngine`, and its task for an engine. */
  readonly program: string;
  task(engine: Dict): Task;
  readonly ready?: Promise<void>;
}

/** Keeps each of `engines` running, in a worker of its own. The reactor is not one of them: it is built in. */
export function superviseEngines(scope: EngineScope): void {
  for (const [name, settings] of engineEntries(scope.opts)) {
    if (name === 'reactor') continue;
    if (truthy(settings) && !(settings instanceof Dict))
      throw new UserError(`The settings of the engine '${str(name)}' must be a dictionary`);
    const kwargs = settings instanceof Dict ? settings.copy() : new Dict();
    const module = str(kwargs.pop('engine_module') ?? name);
    void supervise(scope, str(name), dict({ module, kwargs }));
  }
}

async function supervise(scope: EngineScope, name: string, engine: Dict): Promise<void> {
  const { opts, log, counters, program } = scope;
  const module = textAt(engine, 'module') as string;
  const stop = new AbortController();
  const size = { maxWorkers: 1, maxQueued: 0, idleMs: 0 };
  const pool = new WorkerPool({ name: `engine_${name}`, program, setup: opts, log, counters, ...size });
  scope.cleanups.add(() => {
    stop.abort();
    return pool.close('the daemon is stopping');
  });
  await scope.ready;
  const rest = (ms: number): Promise<void> => delay(ms, undefined, { signal: stop.signal }).catch(() => undefined);
  const isHere = (): boolean => truthy(opts.get('python_long_tail')) || hasExtension(opts, 'engines', module);
  // A new minion must be able to start, or it could never sync the file.
  if (!isHere())
    log.error(`The engine '${module}' is not available. It starts once saltutil.sync_engines has brought it.`);
  while (!stop.signal.aborted && !isHere()) await rest(LOOK_AGAIN_MS);
  for (let pause = FIRST_PAUSE_MS; !stop.signal.aborted; pause = Math.min(pause * 2, LONGEST_PAUSE_MS)) {
    const started = Date.now();
    const fate = await pool.run(scope.task(engine)).then(() => 'its start() returned', errorMessage);
    if (stop.signal.aborted) return;
    if (Date.now() - started > LONGEST_PAUSE_MS) pause = FIRST_PAUSE_MS;
    counters.add('engine_restarts');
    log.error(`The engine '${name}' has ended, and starts again in ${pause / 1000} s: ${fate}`);
    await rest(pause);
  }
}

/** The worker's side. */
export function runEngine(context: Context, engine: Dict): Value {
  const name = `${textAt(engine, 'module')}.start`;
  const found = context.extensions.find('engines', name);
  const reason = found ? found.unavailable?.(context) : 'there is no such function';
  if (!found || reason !== undefined) throw new CommandError(`'${name}' is not available: ${reason}`);
  found.invoke(context, [], engine.get('kwargs') as Dict);
  return null;
}
