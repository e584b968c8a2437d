import { sleepSync } from '@brine/host';
import { type Context, InvocationError, type SpawnedCall } from '@brine/plugin';
import { Dict, dict, dictAt, listAt, numberAt, truthy, type Value } from '@brine/values';
import { field } from '../high.ts';
import { withinStateRun } from '../turns.ts';
import { performTask, type Task } from './call.ts';
import { exceptionFailure, RunCounter, Stopwatch } from './results.ts';

/** The registered function through which another process performs a task. */
export const PARALLEL_FUNCTION = 'state.parallel_task';

const POLL_MILLISECONDS = 10;

interface Background {
  readonly context: Context;
  readonly task: Task;
  /** Stands among the run's results from the start, and is filled in at the end. */
  readonly result: Dict;
  readonly onEnd: () => void;
  process?: SpawnedCall;
}

/** The states of one run that work in other processes, at most `state_max_parallel` at a time. */
export class ParallelStates {
  private readonly unfinished = new Map<Dict, Background>();

  get busy(): boolean {
    return this.unfinished.size > 0;
  }

  isUnfinished(result: Dict): boolean {
    return this.unfinished.has(result);
  }

  /** Gives the dict that will hold the result. */
  start(context: Context, task: Task, runNumber: number, onEnd: () => void): Dict {
    const { low } = task;
    const { startTime, duration } = new Stopwatch();
    const result = dict({
      ...{ name: low.get('name') ?? null, result: null, changes: {}, comment: 'Started in a separate process' },
      ...{ __sls__: low.get('__sls__') ?? null, __run_num__: runNumber, start_time: startTime, duration },
      __id__: low.get('__id__') ?? null,
    });
    this.unfinished.set(result, { context, task, result, onEnd });
    this.startQueued();
    return result;
  }

  /** Collects what has ended, and starts what has been waiting for room. */
  poll(): void {
    for (const background of this.unfinished.values()) {
      const { process } = background;
      if (process?.done()) this.finish(background, () => process.wait() as Dict);
    }
    this.startQueued();
  }

  waitWhile(isWaiting: () => boolean): void {
    for (this.poll(); isWaiting(); this.poll()) sleepSync(POLL_MILLISECONDS);
  }

  private startQueued(): void {
    let running = 0;
    for (const background of this.unfinished.values()) {
      const { context, task } = background;
      if (running++ >= (numberAt(context.opts, 'state_max_parallel') || Number.POSITIVE_INFINITY)) return;
      background.process ??= spawnTask(context, task);
    }
  }

  private finish({ task, result, onEnd }: Background, collect: () => Dict): void {
    let returned: Dict;
    try {
      returned = collect();
    } catch (error) {
      returned = exceptionFailure(task.low, error);
    }
    returned.delete('__run_num__');
    result.update(returned);
    if (!result.has('skip_watch')) result.set('__parallel__', true);
    this.unfinished.delete(result);
    onEnd();
  }
}

/** A process that cannot be started fails its state, not the run. */
function spawnTask(context: Context, { low, lowstate, requisites, trigger, onlyReact }: Task): SpawnedCall {
  const message = dict({ low, lowstate, requisites: requisites(), changed: trigger?.changed, only_react: onlyReact });
  try {
    return context.spawnCall(PARALLEL_FUNCTION, [message]);
  } catch (error) {
    return {
      done: () => true,
      wait: () => {
        throw error;
      },
    };
  }
}

/** The other end of `spawnTask`. */
export function performSpawnedTask(context: Context, message: Dict): Dict {
  const low = dictAt(message, 'low');
  if (!low) throw new InvocationError(`${PARALLEL_FUNCTION} needs a chunk under 'low'`);
  const dicts = (key: Value): Dict[] => (listAt(message, key) ?? []).filter((item) => item instanceof Dict);
  const changed = dicts('changed').map((one) => ({
    requisite: field(one, 'requisite'),
    chunk: dictAt(one, 'chunk') ?? low,
  }));
  const task: Task = {
    low,
    lowstate: dicts('lowstate'),
    requisites: () => dicts('requisites'),
    trigger: message.has('changed') ? { changed } : undefined,
    onlyReact: truthy(message.get('only_react')),
  };
  return withinStateRun(() => performTask(context, task, new RunCounter()));
}
