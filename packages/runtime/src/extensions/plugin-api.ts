// `brine-salt/plugin`: what a JavaScript plugin may use. See docs/plugins.md. Changing it can break users' plugins.

export { type Logger, readTextIfExists, runProgram, statIfExists, which, writeFileAtomic } from '@brine/host';
export {
  type Args,
  CommandError,
  type Context,
  defineFunction,
  defineState,
  failed,
  InvocationError,
  type Outcome,
  type Plan,
  param,
  type StateContext,
  StateFailure,
  succeeded,
  type Trigger,
} from '@brine/plugin';
export { defineRunner, type RunnerContext } from '@brine/runner';
export {
  Dict,
  dict,
  dictAt,
  equals,
  Float,
  type Literal,
  listAt,
  numberAt,
  type Plain,
  PySet,
  repr,
  str,
  Tuple,
  textAt,
  textsAt,
  toJavaScript,
  toValue,
  truthy,
  type Value,
} from '@brine/values';
