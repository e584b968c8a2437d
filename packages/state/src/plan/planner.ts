import { type Context, type Foresight, isPlan, type Outcome, type Plan } from '@brine/plugin';
import { Dict, dict, repr, toValue, truthy } from '@brine/values';
import type { Program } from '../compile/compile.ts';
import { kindsIn, type Step } from '../compile/step.ts';
import { field, functionOf } from '../high.ts';
import { execute, type Preview, type RunOptions } from '../run/executor.ts';
import { hasChanges, hasFailed } from '../run/results.ts';
import { EarlierChanges, hasConditions, isForWantOfSomething, reachesFar } from './influence.ts';

/** What one state, or one listener, would do. Nothing in it is masked. */
export interface PlannedState {
  readonly tag: string;
  readonly low: Dict;
  readonly action: 'change' | 'fail' | 'none';
  readonly comment: string;
  readonly changes: Dict;
  readonly files: NonNullable<Foresight['files']>;
  readonly inputs: string | undefined;
  /** Why the run may turn out otherwise. */
  readonly unknown: string | undefined;
  /** The IDs of the states whose changes set it off. */
  readonly triggers: readonly string[];
  /** It acts on every run, as a command without conditions does, and so tells nothing about the host. */
  readonly isRoutine: boolean;
  /** Its requisites kept it from being tried. */
  readonly wasSkipped?: boolean;
}

/** What is to be said of a state that does not foresee its own changes, by its name. */
export type Doubts = (state: string) => Foresight | undefined;

const IN_PLAN = '__in_plan__';

/** Whether these are the options of a state that is being planned. Nothing may then ask for a real run. */
export function isInPlan(opts: Dict): boolean {
  return opts.has(IN_PLAN);
}

/** Works out what a program would do, and changes nothing. */
export function planProgram(caller: Context, program: Program, options: RunOptions, doubts: Doubts): PlannedState[] {
  // A run may follow in the same job, and must not take what the plan has remembered for done.
  const context = caller.derive({ opts: caller.opts.copy().set('test', true).set(IN_PLAN, true), scratch: new Map() });
  const planner = new Planner(doubts);
  const results = execute(context, program, { ...options, preview: planner });
  return [...results].map(
    ([tag, result]) => planner.states.get(tag as string) ?? unplanned(tag as string, result as Dict),
  );
}

/** A result that no state gave, such as that of a disabled one. */
function unplanned(tag: string, result: Dict): PlannedState {
  const [state, id, name, fun] = tag.split('_|-');
  const low = dict({ state, fun, name, __id__: id, __sls__: result.get('__sls__') });
  const action = hasFailed(result) ? 'fail' : hasChanges(result) ? 'change' : 'none';
  const rest = { files: [], inputs: undefined, unknown: undefined, triggers: [], isRoutine: false };
  return { tag, low, action, comment: field(result, 'comment'), changes: new Dict(), ...rest };
}

const OWN_DRY_RUN = 'The state makes its own dry run, which may leave out changes.';
const TRIGGER = /^(?:watch|onchanges|prereq|onfail)/;

function triggersOf({ needs }: Step): string[] {
  return [...needs].filter(([, kinds]) => kindsIn(kinds).some((kind) => TRIGGER.test(kind))).map(([{ tag }]) => tag);
}

const label = (low: Dict): string => `'${field(low, '__id__')}' (${functionOf(low)})`;

/** Gives the executor the results of a real run, so that requisites follow as they would. */
class Planner implements Preview {
  readonly states = new Map<string, PlannedState>();
  private readonly earlier = new EarlierChanges();
  /** Of the state at hand, if it has work to do. */
  private foresight: Foresight | undefined;

  private readonly doubts: Doubts;

  constructor(doubts: Doubts) {
    this.doubts = doubts;
  }

  outcomeOf(step: Outcome | Plan, low: Dict): Outcome {
    this.foresight = undefined;
    if (!isPlan(step) && step.result !== null && !step.foresee) return step;
    const { name, comment } = step;
    const own = step.foresee?.() ?? {};
    if (own.isSettled) return { name, result: true, comment };
    const doubt = this.doubts(functionOf(low)) ?? (isPlan(step) ? {} : { unknown: OWN_DRY_RUN });
    const seen = own.changes ? own : { ...doubt, ...own };
    const changes = toValue(seen.changes ?? step.changes ?? new Dict()) as Dict;
    this.foresight = { ...seen, changes };
    if (seen.failure !== undefined && !this.earlier.make(seen.lacksFolder ?? '')) {
      return { name, result: false, comment: seen.failure };
    }
    const extra = isPlan(step) ? undefined : step.extra;
    // Only a state that is known to report nothing sets nothing off.
    const reported = truthy(changes) || (seen.changes && !seen.unknown) ? changes : { unknown: true };
    return { name, result: true, comment: seen.comment ?? comment, changes: reported, extra };
  }

  review(tag: string, step: Step, result: Dict, heard?: readonly string[]): void {
    const { foresight } = this;
    const { low } = step;
    this.foresight = undefined;
    const causes = (heard ?? triggersOf(step)).flatMap((cause) => this.states.get(cause) ?? []);
    const wouldChange = foresight !== undefined || hasChanges(result);
    const doubt = hasFailed(result) ? this.excuseFor(step, result) : this.doubtAbout(step, result, wouldChange, causes);
    const isChecked = wouldChange && truthy(low.get('check_cmd')) && !hasFailed(result);
    const triggers = wouldChange ? causes.filter(({ action }) => action !== 'none') : [];
    const fails = hasFailed(result) && doubt === undefined;
    const planned: PlannedState = {
      tag,
      low,
      action: fails ? 'fail' : wouldChange || hasFailed(result) ? 'change' : 'none',
      comment: field(result, 'comment'),
      changes: (fails ? new Dict() : (foresight?.changes ?? result.get('changes') ?? new Dict())) as Dict,
      files: fails ? [] : (foresight?.files ?? []),
      inputs: foresight?.inputs,
      wasSkipped: result.get('__state_ran__') === false,
      unknown: fails
        ? undefined
        : (foresight?.unknown ?? doubt ?? (isChecked ? 'Its check_cmd decides whether it succeeds.' : undefined)),
      triggers: [...new Set(triggers.map((cause) => field(cause.low, '__id__')))],
      isRoutine:
        triggers.length > 0
          ? triggers.every((cause) => cause.isRoutine)
          : Boolean(foresight?.isRoutine) && !hasConditions(low),
    };
    // What follows is planned as if it had done its work.
    if (hasFailed(result) && !fails) result.set('result', true).set('changes', dict({ unknown: true }));
    if (planned.action === 'change') this.earlier.add(low);
    this.states.set(tag, planned);
  }

  private plannedFor(steps: Iterable<Step>): PlannedState[] {
    return [...steps].flatMap(({ tag }) => this.states.get(tag) ?? []);
  }

  /** Why a state that fails now may not fail in its turn. */
  private excuseFor(step: Step, result: Dict): string | undefined {
    if (result.get('__state_ran__') === false) return undefined;
    const comment = field(result, 'comment');
    const needed = this.plannedFor(step.needs.keys()).find(({ action }) => action === 'change')?.low;
    const provider = isForWantOfSomething(comment) ? (needed ?? this.earlier.farReaching) : undefined;
    const cause = /salt:\/\/|Jinja/.test(comment) ? undefined : (this.earlier.touching(step.low, true) ?? provider);
    return cause && `It would fail now, but ${label(cause)} runs first and may provide what it needs.`;
  }

  private doubtAbout(
    step: Step,
    result: Dict,
    wouldChange: boolean,
    causes: readonly PlannedState[],
  ): string | undefined {
    const { low } = step;
    const unsure = causes.find(({ unknown }) => unknown !== undefined);
    if (unsure) return `It depends on what ${label(unsure.low)} does.`;
    if (result.get('__state_ran__') === false) return undefined;
    const looksAround = hasConditions(low) || repr(low).includes('__slot__:');
    const needed = this.plannedFor(step.needs.keys()).find(
      (other) => other.action === 'change' && (looksAround || reachesFar(other.low)),
    );
    const isListener = this.states.has(step.tag);
    const cause = isListener ? undefined : (needed?.low ?? this.earlier.touching(low, wouldChange));
    return cause && `It depends on ${label(cause)}, which has yet to run.`;
  }
}
