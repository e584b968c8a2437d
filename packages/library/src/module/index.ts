import { type Args, defineState, type Outcome, type Plan, param, type StateContext, succeeded } from '@brine/plugin';
import { str } from '@brine/values';
import type { Subject } from '../subject.ts';
import { planKeyedCalls } from './keyed.ts';
import { untilNoEval } from './loop.ts';
import { planNamedCall } from './named.ts';

const PARAMS = { name: param.value(), kwargs: param.keywords() };

/** Only a function's name has a dot, so the keys tell the two styles apart. */
function plan(context: StateContext, { name, kwargs }: Args<typeof PARAMS>): Outcome | Plan {
  const isKeyed = kwargs.size > 0 && kwargs.keys().every((key) => str(key).includes('.'));
  return isKeyed ? planKeyedCalls(context, kwargs) : planNamedCall(context, str(name), kwargs);
}

const run = defineState({
  name: 'module.run',
  doc: 'Calls execution functions. Either each key is a function, with a list of its arguments, or `name` is the function and the other keys are its arguments, with `m_` before `name`, `names`, `fun`, `state` and `saltenv`.',
  params: { kwargs: PARAMS.kwargs, name: PARAMS.name },
  resultOrder: ['name', 'changes', 'comment', 'result'],
  plan,
  onWatch: plan,
});

const wait = defineState({
  name: 'module.wait',
  aliases: ['module.watch'],
  doc: 'As `module.run`, but only when a state that it watches has changed.',
  params: PARAMS,
  plan: () => succeeded(''),
  onWatch: plan,
});

export const moduleSubject: Subject = { functions: [], states: [run, wait, untilNoEval] };
