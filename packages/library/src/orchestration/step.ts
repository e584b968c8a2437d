import type { Args, StateContext } from '@brine/plugin';
import { compareText, type Dict, type Fields, textAt, truthy, type Value } from '@brine/values';
import { announceStep, publish } from './master.ts';
import type { TARGET_PARAMS } from './params.ts';

interface StepArgs extends Args<typeof TARGET_PARAMS> {
  readonly expect_minions: boolean;
  readonly timeout: number | null;
  readonly batch: string | null;
  readonly subset: number | null;
  readonly failhard: boolean | null;
}

export interface StepJob {
  readonly type: 'state' | 'function';
  readonly fun: string;
  readonly arg: readonly Value[];
  readonly kwarg: Dict;
}

export interface StepResults {
  /** By id, so that a comment does not depend on who answered first. */
  readonly results: [id: string, result: Dict][];
  /** For the state's result. */
  readonly extra: Fields;
}

/** Runs the job of a `salt.state` or a `salt.function`. */
export function runStep(context: StateContext, args: StepArgs, { type, fun, arg, kwarg }: StepJob): StepResults {
  const { name, tgt, tgt_type, ret, timeout, expect_minions } = args;
  const settings = {
    ret,
    timeout,
    tgt_type,
    ssh: false,
    expect_minions,
    ret_config: args.ret_config ?? undefined,
    ret_kwargs: args.ret_kwargs ?? undefined,
    batch: args.batch ?? undefined,
    subset: args.subset ?? undefined,
    failhard: args.failhard || truthy(context.opts.get('failhard')) || undefined,
  };
  announceStep(context, context.low.get('__orchestration_jid__'), {
    type,
    tgt,
    name,
    args: { arg, kwarg, ...settings },
  });
  const results = [...publish(context, { tgt, fun, arg, kwarg, ...settings })] as [string, Dict][];
  const jid = args.batch ? undefined : results.map(([, result]) => textAt(result, 'jid')).find(Boolean);
  return { results: results.sort(([a], [b]) => compareText(a, b)), extra: { __jid__: jid } };
}
