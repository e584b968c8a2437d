import { type Args, bindArguments, type Context, type Params } from '@brine/plugin';
import type { Dict, Value } from '@brine/values';

/** One entry of `ext_pillar`, at work for one minion. */
export interface SourceCall {
  readonly minionId: string;
  /** What has been compiled so far. It is the context's pillar too, and a source may change it. */
  readonly pillar: Dict;
  /** The entry's value: a list gives `args`, a mapping gives `kwargs`, and anything else is the only argument. */
  readonly args: readonly Value[];
  readonly kwargs: Dict;
  /** What the minion's `pass_to_ext_pillars` names. */
  readonly extraMinionData: Dict;
}

/** Gives a dict to merge into the pillar, or None. Whatever it throws becomes a pillar error. */
export type PillarSource = (context: Context, call: SourceCall) => Value;

/** A fault whose message holds no data, so that it may go to the log as it is. */
export class SourceFailure extends Error {}

export function defineSource<P extends Params>(
  name: string,
  params: P,
  read: (context: Context, args: Args<P>, call: SourceCall) => Value,
): [string, PillarSource] {
  const source: PillarSource = (context, call) =>
    read(context, bindArguments({ name, params }, call.args, call.kwargs, context.warn), call);
  return [name, source];
}
