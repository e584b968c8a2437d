import { errorMessage } from '@brine/host';
import type { Context, Outcome, Plan } from '@brine/plugin';
import { Dict, dict, truthy } from '@brine/values';
import type { Program } from '../compile/compile.ts';
import { bit, type Step } from '../compile/step.ts';
import { field, functionOf, listUnder, tagOf } from '../high.ts';
import { Aggregator } from './aggregate.ts';
import { forecastTask, performTask, type Task } from './call.ts';
import { announceResult } from './events.ts';
import { mayChangeExtensions, takeSubStates } from './extensions.ts';
import { findListeners, listenerChunk } from './listeners.ts';
import { ParallelStates } from './parallel.ts';
import { awaitClearance } from './pauses.ts';
import { hasChanges, hasFailed, notRun, RunCounter, withIdentity } from './results.ts';
import { type Excuse, judge, type Verdict } from './verdict.ts';

export interface RunOptions {
  /** Report success without calling any state. */
  readonly mock?: boolean;
  /** Compiles this run's pillar again, for `reload_pillar`. */
  reloadPillar(): Dict;
  readonly preview?: Preview;
  /** Hears of each state before it is called. */
  onState?(low: Dict, done: number, total: number): void;
}

/** Turns a dry run into a plan. */
export interface Preview {
  outcomeOf(step: Outcome | Plan, low: Dict): Outcome;
  /** May amend the result before any later state sees it. A listener comes with the tags that it `heard`. */
  review(tag: string, step: Step, result: Dict, heard?: readonly string[]): void;
}

const SKIPPED = 'was not run because requisites were skipped by another state';

const EXCUSES: Record<Excuse, string> = {
  'changes do not count': `State ${SKIPPED}`,
  'nothing to prepare': 'No changes detected',
  'nothing failed': 'State was not run because onfail req did not change',
  'nothing changed': 'State was not run because none of the onchanges reqs changed',
};

/** Runs a whole program, then its listeners. Gives each state's result by its tag. */
export function execute(context: Context, program: Program, options: RunOptions): Dict {
  const executor = new Executor(context, program, options);
  executor.reportDisabled();
  executor.runSteps(program.steps);
  executor.runListeners();
  return executor.results;
}

/** Runs some steps of a program. Each must come after all that it needs. */
export function executeSteps(context: Context, program: Program, steps: readonly Step[], options: RunOptions): Dict {
  const executor = new Executor(context, program, options);
  executor.runSteps(steps);
  return executor.results;
}

class Executor {
  readonly results = new Dict();
  /** It changes when a state reloads pillar. */
  private context: Context;
  private readonly program: Program;
  private readonly options: RunOptions;
  private readonly lowstate: Dict[];
  private readonly forecasts = new Map<string, Dict>();
  private readonly counter = new RunCounter();
  private readonly parallel = new ParallelStates();
  /** Steps that wait for a parallel state without holding up the steps after them. */
  private readonly deferred = new Set<Step>();
  private failedHard = false;

  constructor(context: Context, program: Program, options: RunOptions) {
    this.context = context;
    this.program = program;
    this.options = options;
    this.lowstate = program.steps.map(({ low }) => low);
  }

  reportDisabled(): void {
    for (const { low, pattern } of this.program.disabled) {
      const comment =
        `The state function "${functionOf(low)}" is currently disabled by "${pattern}", ` +
        `to re-enable, run state.enable ${pattern}.`;
      const place = { __run_num__: this.counter.next(), __sls__: low.get('__sls__') ?? null };
      this.results.set(tagOf(low), dict({ changes: {}, result: false, comment, ...place }));
    }
  }

  runSteps(steps: readonly Step[]): void {
    const aggregator = new Aggregator(this.context, steps);
    const advance = (step: Step): void => {
      if (!this.failedHard && this.isReady(step)) {
        this.deferred.delete(step);
        if (!this.results.has(step.tag)) this.take(step, aggregator);
      } else this.deferred.add(step);
    };
    const stillBusy = (): boolean => {
      for (const step of this.deferred) advance(step);
      return this.parallel.busy || (this.deferred.size > 0 && !this.failedHard);
    };
    for (const step of steps) {
      this.parallel.poll();
      stillBusy();
      if (this.failedHard || !awaitClearance(this.context, step.low)) break;
      advance(step);
    }
    this.parallel.waitWhile(stillBusy);
  }

  /** As in Salt, listeners react even after a `failhard`, to the changes that were made before it. */
  runListeners(): void {
    const { steps, finder } = this.program;
    const firstMet = [...new Map(steps.map((step) => [step.tag, step])).values()];
    const { due, errors } = findListeners(firstMet, finder, (step) => hasChanges(this.resultOf(step) ?? new Dict()));
    this.failedHard = false;
    for (const [step, changed] of due) {
      if (this.failedHard) break;
      const low = listenerChunk(step.low);
      const task = { ...this.taskFor(step, low), trigger: { changed }, onlyReact: true };
      this.perform(tagOf(low.copy().set('fun', 'mod_watch')), step, task, due.size);
    }
    this.parallel.waitWhile(() => this.parallel.busy);
    for (const [tag, result] of errors) this.results.set(tag, result.set('__run_num__', this.counter.next()));
  }

  private resultOf({ tag, isForecast }: Step): Dict | undefined {
    return isForecast ? this.forecasts.get(tag) : (this.results.get(tag) as Dict | undefined);
  }

  private hasEnded(step: Step): boolean {
    const result = this.resultOf(step);
    return result !== undefined && !this.parallel.isUnfinished(result);
  }

  /** An ordinary state waits here for the parallel states that it needs. A parallel one lets later states pass. */
  private isReady(step: Step): boolean {
    if (!this.parallel.busy && this.deferred.size === 0) return true;
    const needs = [...step.needs.keys()];
    if (needs.some((needed) => !this.resultOf(needed))) return false;
    const allEnded = (): boolean => needs.every((needed) => this.hasEnded(needed));
    if (!truthy(step.low.get('parallel'))) this.parallel.waitWhile(() => !allEnded());
    return allEnded() && !this.failedHard;
  }

  private verdictOn(step: Step): Verdict {
    return step.needs.size === 0 ? 'run' : judge(step, (needed) => this.resultOf(needed) as Dict);
  }

  private take(step: Step, aggregator: Aggregator): void {
    const verdict = this.verdictOn(step);
    if (verdict !== 'run' && verdict !== 'react' && verdict !== 'run without reacting') {
      const result = this.passOver(step, verdict);
      this.results.set(step.tag, result);
      if (step.isForecast) this.forecasts.set(step.tag, result);
      this.options.preview?.review(step.tag, step, result);
      this.conclude(step.low, result, this.lowstate.length);
    } else if (step.isForecast) {
      this.forecasts.set(step.tag, forecastTask(this.context, { ...this.taskFor(step, step.low), preview: undefined }));
    } else {
      const isFree = (later: Step): boolean =>
        !this.results.has(later.tag) &&
        [...later.needs.keys()].every((needed) => this.hasEnded(needed)) &&
        this.verdictOn(later) === 'run';
      const task = this.taskFor(step, this.options.preview ? step.low : aggregator.chunkFor(step, isFree));
      const trigger = verdict === 'react' ? { changed: this.watchedChanges(step) } : undefined;
      const remark = verdict === 'run without reacting' ? ` mod_watch ${SKIPPED}` : '';
      this.perform(step.tag, step, { ...task, trigger }, this.lowstate.length, remark);
    }
  }

  private taskFor(step: Step, low: Dict): Task {
    const kinds = bit('require') | bit('require_any') | bit('watch') | bit('watch_any');
    const requisites = (): Dict[] => step.needed(kinds).map((needed) => needed.low);
    return { low, lowstate: this.lowstate, requisites, mock: this.options.mock, preview: this.options.preview };
  }

  private watchedChanges(step: Step): { requisite: string; chunk: Dict }[] {
    return (['watch', 'watch_any'] as const).flatMap((requisite) =>
      step
        .needed(bit(requisite))
        .filter((watched) => hasChanges(this.resultOf(watched) as Dict))
        .map(({ low }) => ({ requisite, chunk: low })),
    );
  }

  private passOver(step: Step, verdict: Excuse | 'requisite failed'): Dict {
    if (verdict !== 'requisite failed') return notRun(step.low, true, EXCUSES[verdict], this.counter.next());
    // The target of a `prereq` that failed reports what its dry run said.
    const forecast = this.forecasts.get(step.tag);
    if (forecast)
      return withIdentity(forecast.set('changes', new Dict()).set('__run_num__', this.counter.next()), step.low);
    const culprits = [...step.needs.keys()]
      .filter((needed) => hasFailed(this.resultOf(needed) as Dict))
      .map(({ low }) => `${field(low, '__sls__')}.${field(low, '__id__')}`);
    const reason = `One or more requisite failed: ${[...new Set(culprits)].join(', ')}`;
    return notRun(step.low, false, reason, this.counter.next());
  }

  private perform(tag: string, step: Step, task: Task, total: number, remark = ''): void {
    this.options.onState?.(task.low, Math.min(this.results.size, this.lowstate.length), this.lowstate.length);
    const end = (): void => {
      const result = this.results.get(tag) as Dict;
      if (truthy(task.low.get('parallel'))) this.context.files.forget?.();
      this.options.preview?.review(
        tag,
        step,
        result,
        task.onlyReact ? task.trigger?.changed.map(({ chunk }) => tagOf(chunk)) : undefined,
      );
      this.sparing(result, 'Reloading', () => this.reload(task.low, result));
      this.adoptSubStates(task.low, result);
      this.conclude(task.low, result.set('comment', field(result, 'comment') + remark), total);
    };
    if (truthy(task.low.get('parallel')) && !task.mock && !task.preview) {
      this.results.set(tag, this.parallel.start(this.context, task, this.counter.next(), end));
    } else {
      this.results.set(tag, performTask(this.context, task, this.counter));
      end();
    }
  }

  private reload(low: Dict, result: Dict): void {
    if (mayChangeExtensions(low, result)) this.context.extensions.reload();
    if (truthy(low.get('reload_grains'))) this.context.minion.refreshGrains();
    if (truthy(low.get('reload_pillar'))) this.context = this.context.derive({ pillar: this.options.reloadPillar() });
  }

  private adoptSubStates(low: Dict, result: Dict): void {
    for (const [tag, sub] of takeSubStates(low, result, this.counter)) this.results.set(tag, sub);
  }

  /** Work that needs the master may fail, and must not take the results so far with it. */
  private sparing(result: Dict, what: string, work: () => void): void {
    try {
      work();
    } catch (error) {
      listUnder(result, 'warnings').push(`${what} failed: ${errorMessage(error)}`);
    }
  }

  private conclude(low: Dict, result: Dict, total: number): void {
    const { opts } = this.context;
    const { preview } = this.options;
    if (!preview) this.sparing(result, 'Sending the event', () => announceResult(this.context, low, result, total));
    const failsHard = truthy(low.has('failhard') ? low.get('failhard') : opts.get('failhard'));
    if (failsHard && hasFailed(result) && (preview || !truthy(opts.get('test')))) this.failedHard = true;
  }
}
