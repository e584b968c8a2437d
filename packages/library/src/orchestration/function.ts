import { type Args, defineState, failed, type Outcome, param, type StateContext } from '@brine/plugin';
import { Dict, sequenceItems, str, truthy, type Value } from '@brine/values';
import { minionList, OTHER_KEYWORDS, TARGET_PARAMS } from './params.ts';
import { runStep } from './step.ts';

const PARAMS = {
  ...TARGET_PARAMS,
  expect_minions: param.flag(false),
  fail_minions: minionList(null),
  fail_function: param.text(null),
  arg: param.value(null),
  kwarg: param.dict(null),
  timeout: param.number(null),
  batch: param.text(null),
  subset: param.integer(null),
  failhard: param.flag(null),
  ...OTHER_KEYWORDS,
};

function argumentList(context: StateContext, arg: Value): readonly Value[] {
  if (typeof arg !== 'string') return sequenceItems(arg) ?? (arg === null ? [] : [arg]);
  context.warn("Please specify 'arg' as a list of arguments.");
  return arg.split(/\s+/).filter(Boolean);
}

/** Despite its name, `fail_function` returns true for a good result. */
function isGood(context: StateContext, result: Dict, failFunction: string | null): boolean {
  const value = result.get('ret');
  if (value === undefined || value === false || truthy(result.get('retcode'))) return false;
  return !failFunction || truthy(context.call(failFunction, [value]));
}

function run(context: StateContext, args: Args<typeof PARAMS>, arg: readonly Value[]): Outcome {
  const { name } = args;
  const { results, extra } = runStep(context, args, {
    type: 'function',
    fun: name,
    arg,
    kwarg: args.kwarg ?? new Dict(),
  });
  if (results.length === 0) return failed('No minions responded');
  const failures = results
    .filter(([id, result]) => !args.fail_minions?.includes(id) && !isGood(context, result, args.fail_function))
    .map(([id]) => id);
  const ret = new Dict(results.map(([id, result]) => [id, result.has('ret') && (result.get('ret') ?? null)]));
  const verdict =
    failures.length > 0
      ? `Running function ${name} failed on minions: ${failures.join(', ')}`
      : 'Function ran successfully.';
  const comment = `${verdict} Function ${name} ran on ${ret.keys().join(', ')}.`;
  return { result: failures.length === 0, comment, changes: { ret }, extra };
}

export const callFunction = defineState({
  name: 'salt.function',
  doc: 'Runs an execution function on minions. It fails if one of them returns False or a non-zero code.',
  params: PARAMS,
  resultOrder: ['name', 'changes', 'comment', 'result'],
  plan(context, args) {
    const arg = argumentList(context, args.arg);
    return {
      comment: `Function ${args.name} would be executed on target ${str(args.tgt)}`,
      apply: () => run(context, args, arg),
    };
  },
});
