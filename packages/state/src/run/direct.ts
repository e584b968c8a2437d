import {
  bindArguments,
  type Context,
  failed,
  isPlan,
  type Outcome,
  type Plan,
  type StateContext,
  StateFailure,
  UnavailableError,
} from '@brine/plugin';
import { type Dict, dict, str, truthy, type Value } from '@brine/values';
import { resultOf } from './results.ts';

/** In a dry run a plan is only reported. */
export function carryOut(step: Outcome | Plan, test: boolean): Outcome {
  if (!isPlan(step)) return step;
  const { name, comment, changes } = step;
  if (test) return { result: null, name, comment, changes };
  const outcome = step.apply();
  return { ...outcome, name: outcome.name ?? name };
}

/** Calls a state as a plain function, as `__states__` does: without requisites or global arguments. */
export function callState(caller: Context, full: string, args: readonly Value[], kwargs: Dict): Dict {
  const state = caller.states.get(full);
  if (!state) throw new UnavailableError(`'${full}' is not available.`);
  const { saltenv = 'base', low: outer, lowstate = [], requisites = () => [] } = caller as Partial<StateContext>;
  const name = args[0] ?? kwargs.get('name') ?? null;
  const [module, fun] = full.split('.');
  const identity = { __id__: outer?.get('__id__') ?? str(name), __sls__: outer?.get('__sls__'), __env__: saltenv };
  const positional = Object.keys(state.params).slice(0, args.length);
  const low = dict({ state: module, fun, name, ...identity })
    .update(positional.map((key, index) => [key, args[index] as Value]))
    .update(kwargs);
  const test = truthy(caller.opts.get('test'));
  const context = Object.assign(caller.derive({}), { saltenv, test, low, lowstate, requisites });
  const bound = bindArguments(state, args, kwargs, (message) => context.warn(message));
  try {
    return resultOf(carryOut(state.plan(context, bound), test), name, state.resultOrder);
  } catch (error) {
    if (!(error instanceof StateFailure)) throw error;
    return resultOf(failed(error.message), name, state.resultOrder);
  }
}
