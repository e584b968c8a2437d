import { type Args, defineState, failed, type Outcome, param, type StateContext } from '@brine/plugin';
import { hasChanges, isInPlan, resultsSucceeded } from '@brine/state';
import { Dict, dict, repr, sequenceItems, str, truthy, type Value } from '@brine/values';
import { minionList, OTHER_KEYWORDS, TARGET_PARAMS } from './params.ts';
import { runStep, type StepJob, type StepResults } from './step.ts';

const PARAMS = {
  ...TARGET_PARAMS,
  highstate: param.flag(null),
  sls: param.texts(null),
  top: param.text(null),
  saltenv: param.text(null),
  test: param.value(null),
  pillar: param.value(null),
  pillarenv: param.text(null),
  expect_minions: param.flag(true),
  exclude: param.value(null),
  fail_minions: minionList(null),
  allow_fail: param.integer(0),
  concurrent: param.value(false),
  timeout: param.number(null),
  batch: param.text(null),
  queue: param.value(false),
  subset: param.integer(null),
  orchestration_jid: param.value(null),
  failhard: param.flag(null),
  plan: param.value(false),
  ...OTHER_KEYWORDS,
};

type StateArgs = Args<typeof PARAMS>;

function jobOf(context: StateContext, args: StateArgs): StepJob | undefined {
  const kwarg = dict({
    test: isInPlan(context.opts) || (args.test ?? (context.test || undefined)),
    // An empty value must not apply unchecked.
    plan: args.plan === false ? undefined : str(args.plan ?? ''),
    pillar: truthy(args.pillar) ? args.pillar : undefined,
    pillarenv: args.pillarenv ?? undefined,
    saltenv: args.saltenv ?? undefined,
    exclude: args.exclude ?? undefined,
    queue: args.queue,
    concurrent: args.concurrent,
  });
  const job = (fun: string, ...arg: string[]): StepJob => ({ type: 'state', fun, arg, kwarg });
  if (args.highstate) return job('state.highstate');
  if (args.top) return job('state.top', args.top);
  const names = args.sls?.join(',');
  return names ? job('state.sls', names) : undefined;
}

/** A masterless minion has only itself to orchestrate. */
function runHere(context: StateContext, { fun, arg, kwarg }: StepJob): StepResults {
  return { results: [[str(context.opts.get('id') ?? ''), dict({ ret: context.call(fun, arg, kwarg) })]], extra: {} };
}

/** Says what went wrong where the minion's own results do not. */
function explain(id: string, value: Value | undefined): string[] {
  if (value instanceof Dict) return [];
  if (value === undefined) return [`Minion ${id} did not return a state result.`];
  const errors = sequenceItems(value)?.filter(truthy).map(str);
  if (!errors) return [`Minion ${id} returned ${repr(value)} instead of a state result.`];
  return [`Minion ${id} returned ${errors.length > 0 ? `errors: ${errors.join('; ')}` : 'an empty error list.'}`];
}

function judge({ results, extra }: StepResults, args: StateArgs, isDryRun: boolean): Outcome {
  const [changed, unchanged, failures] = [new Dict(), [] as string[], new Map<string, Value | undefined>()];
  for (const [id, result] of results) {
    const value = result.get('ret');
    const isGood = resultsSucceeded(value);
    if (!isGood && !args.fail_minions?.includes(id)) failures.set(id, value);
    if (isGood && !(value as Dict).values().some((state) => state instanceof Dict && hasChanges(state)))
      unchanged.push(id);
    else changed.set(id, value === undefined ? false : value);
  }
  const changes = changed.size > 0 ? { out: 'highstate', ret: changed } : {};
  if (failures.size > args.allow_fail) {
    const details = [...failures].flatMap(([id, value]) => explain(id, value));
    const comment = [`Run failed on minions: ${[...failures.keys()].join(', ')}`, ...details].join('\n');
    return { result: false, comment, changes, extra };
  }
  let comment = 'States ran successfully.';
  if (changed.size > 0) comment += ` Updating ${changed.keys().join(', ')}.`;
  if (unchanged.length > 0) comment += ` No changes made to ${unchanged.join(', ')}.`;
  return { result: isDryRun && changed.size > 0 ? null : true, comment, changes, extra };
}

export const applyStates = defineState({
  name: 'salt.state',
  doc: 'Applies states on minions: `sls`, `highstate` or another `top` file. A dry run is passed on to them, unless `test` says otherwise. `plan` is as for `state.apply`.',
  params: PARAMS,
  resultOrder: ['name', 'changes', 'comment', 'result'],
  plan(context, args) {
    const job = jobOf(context, args);
    if (!job) return failed('No highstate or sls specified, no execution made');
    if (job.fun === 'state.top' && args.plan !== false) return failed("'plan' cannot be used with 'top'");
    if (typeof args.concurrent !== 'boolean') return failed("Must pass in boolean for value of 'concurrent'");
    const isMasterless = context.opts.get('__role') === 'minion' && context.opts.get('file_client') === 'local';
    const ran = isMasterless ? runHere(context, job) : runStep(context, args, job);
    if (ran.results.length === 0 && args.expect_minions) return failed('No minions returned');
    return judge(ran, args, context.test || truthy(args.test));
  },
});
