import {
  type AnyState,
  bindArguments,
  type Context,
  failed,
  type Outcome,
  type Plan,
  type StateContext,
  StateFailure,
  type Trigger,
} from '@brine/plugin';
import { type Dict, dict, maskSecrets, str, textAt, truthy } from '@brine/values';
import { reactionTest } from '../compile/chunks.ts';
import { field, functionOf, listUnder } from '../high.ts';
import { checkedResult, meetsGlobalConditions, reasonToSkip } from './conditions.ts';
import { carryOut } from './direct.ts';
import {
  exceptionFailure,
  failure,
  hasChanges,
  hasFailed,
  type RunCounter,
  resultOf,
  Stopwatch,
  withIdentity,
} from './results.ts';
import { describeRetry, retryPolicy, withRetries } from './retry.ts';
import {
  argumentsFor,
  declares,
  describeAbsence,
  invalidKeywords,
  resolveState,
  umaskOf,
  withProviders,
} from './signature.ts';
import { fillSlots } from './slots.ts';

/** One chunk to call, and what it may know about the run. */
export interface Task {
  readonly low: Dict;
  readonly lowstate: readonly Dict[];
  requisites(): Dict[];
  /** Set when a watched state has changed. */
  readonly trigger?: Trigger | undefined;
  /** True for a listener, which only reacts. */
  readonly onlyReact?: boolean;
  /** Report success without calling the state. */
  readonly mock?: boolean;
  /** While planning, stands in for the state's work. */
  readonly preview?: { outcomeOf(step: Outcome | Plan, low: Dict): Outcome } | undefined;
}

/** Calls a chunk and then, if it was triggered and changed nothing, its reaction. It never throws for a state. */
export function performTask(context: Context, task: Task, counter: RunCounter): Dict {
  const { low, trigger, onlyReact } = task;
  const state = resolveState(context, low);
  const refuse = (faults: string[]): Dict => logged(context, refusal(low, faults).set('__run_num__', counter.next()));
  if (Array.isArray(state)) return refuse(state);
  if (onlyReact && !state.onWatch && !reactionTest(context)(field(low, 'state'))) {
    return refuse(describeAbsence(context, low, `${field(low, 'state')}.mod_watch`));
  }
  const result = onlyReact ? undefined : new Call(context, task, state).run(counter);
  if (result && (!trigger || hasChanges(result) || truthy(result.get('skip_watch')))) return result;
  return new Call(context, task, state, trigger).run(counter);
}

/** Tries a chunk in a dry run, for a `prereq`. */
export function forecastTask(context: Context, task: Task): Dict {
  const state = resolveState(context, task.low);
  if (Array.isArray(state)) return refusal(task.low, state);
  return new Call(context.derive({ opts: context.opts.copy().set('test', true) }), task, state).attempt();
}

function refusal(low: Dict, faults: readonly string[]): Dict {
  return failure(low, faults.map((fault) => `${fault}\n`).join(''));
}

/** Changes stay out of the log: a diff may hold secrets. */
function logged({ log }: Context, result: Dict): Dict {
  log.log(hasFailed(result) ? 'error' : 'info', field(result, 'comment').trimEnd());
  return result;
}

/** The stack without the message, which may quote a secret. */
function framesOf(error: unknown): string {
  const stack = (error instanceof Error && error.stack) || '';
  return stack.match(/^ +at .*/gm)?.join('\n') ?? '';
}

/** A call of a state's own function or, given a trigger, of its reaction. */
class Call {
  private readonly context: StateContext;
  private readonly task: Task;
  private readonly state: AnyState;
  private readonly trigger: Trigger | undefined;
  private readonly warnings = new Set<string>();

  constructor(context: Context, task: Task, state: AnyState, trigger?: Trigger) {
    const { low, lowstate, requisites } = task;
    const runas = low.get('runas') ?? null;
    const usual = withProviders(context, low).opts;
    const opts = runas === null ? usual : usual.copy().set('__runas__', str(runas));
    const derived = context.derive({ opts, warn: (message) => this.warnings.add(message) });
    const test = truthy(context.opts.get('test'));
    this.context = Object.assign(derived, { saltenv: saltenvOf(context, low), test, low, lowstate, requisites });
    this.task = task;
    this.state = state;
    this.trigger = trigger;
  }

  run(counter: RunCounter): Dict {
    const written = this.task.low.get('retry');
    if (written === undefined || this.task.preview) return this.timedAttempt(counter);
    const policy = retryPolicy(written, (message) => this.context.warn(message));
    if (!this.context.test) return withRetries(policy, () => this.timedAttempt(counter));
    const result = this.timedAttempt(counter);
    return result.set('comment', `${field(result, 'comment')}  ${describeRetry(policy)}`);
  }

  attempt(): Dict {
    const { context, state } = this;
    const { low } = this.task;
    const args = argumentsFor(state, low);
    const invalid = invalidKeywords(state, low, args);
    if (invalid !== undefined) return failure(low, invalid);
    let result: Dict;
    try {
      result = this.skipped() ?? this.withheld() ?? this.invoke(args);
      const isUndone = this.task.preview !== undefined && hasChanges(result);
      const checked = declares(state, 'check_cmd') || isUndone ? undefined : checkedResult(context, low);
      if (checked) withIdentity(result.update(dict(checked)), low);
    } catch (error) {
      context.log.debug(`State ${state.name} threw:\n${framesOf(error)}`);
      result = exceptionFailure(low, error);
    }
    // The minion may share a disk with its master, and only a file state is sure to have written nothing if it says so.
    const wroteNothing = state.name.startsWith('file.') && (context.test || !(hasChanges(result) || hasFailed(result)));
    if (!wroteNothing) context.files.forget?.();
    if (this.warnings.size > 0) listUnder(result, 'warnings').push(...this.warnings);
    if (truthy(low.get('no_log'))) {
      for (const key of ['name', 'comment', 'changes']) result.set(key, maskSecrets(result.get(key) ?? null));
    }
    return result;
  }

  private timedAttempt(counter: RunCounter): Dict {
    const { low } = this.task;
    this.context.log.info(`Executing state ${functionOf(low)} for [${field(low, '__id__')}]`);
    const stopwatch = new Stopwatch();
    const result = this.attempt();
    // A failure that is only foreseen is no error of this host's.
    return (this.task.preview ? result : logged(this.context, result))
      .set('__sls__', low.get('__sls__') ?? null)
      .set('__run_num__', counter.next())
      .set('start_time', stopwatch.startTime)
      .set('duration', stopwatch.duration)
      .set('__id__', low.get('__id__') ?? null);
  }

  private skipped(): Dict | undefined {
    const { low } = this.task;
    const reason = reasonToSkip(this.context, low);
    if (reason === undefined) return undefined;
    return withIdentity(dict({ result: true, name: null, changes: {}, comment: reason }), low).set('skip_watch', true);
  }

  private withheld(): Dict | undefined {
    const { low, mock } = this.task;
    const without = (result: boolean | null, comment: string): Dict =>
      dict({ name: low.get('name') ?? null, comment, changes: {}, result });
    if (mock) return without(true, 'Not called, mocked');
    if (meetsGlobalConditions(this.context, low)) return undefined;
    return without(null, 'Failed to meet global state conditions. State not called.');
  }

  private invoke(args: Dict): Dict {
    fillSlots(this.context, args);
    const name = args.get('name') ?? null;
    const umask = umaskOf(this.task.low);
    const usualUmask = umask === undefined ? undefined : process.umask(umask);
    try {
      const step = this.plan(args);
      return resultOf(
        this.task.preview?.outcomeOf(step, this.task.low) ?? carryOut(step, this.context.test),
        name,
        this.state.resultOrder,
      );
    } catch (error) {
      if (!(error instanceof StateFailure)) throw error;
      return resultOf(failed(error.message), name, this.state.resultOrder);
    } finally {
      if (usualUmask !== undefined) process.umask(usualUmask);
    }
  }

  private plan(args: Dict): Outcome | Plan {
    const { context, state, trigger } = this;
    const bound = bindArguments(state, [], args, (message) => context.warn(message));
    if (!trigger) return state.plan(context, bound);
    return state.onWatch?.(context, bound, trigger) ?? failed(`${state.name} does not work with the watch requisite`);
  }
}

function saltenvOf({ opts }: Context, low: Dict): string {
  const chosen = truthy(opts.get('lock_saltenv')) ? undefined : (low.get('saltenv') ?? undefined);
  return chosen === undefined ? textAt(low, '__env__') || 'base' : str(chosen);
}
