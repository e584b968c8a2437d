import { type AnyFunction, Registry } from '@brine/plugin';
import { type InstantContext, instantRunners } from '@brine/runner';
import { asPyError, refuseUnknownKeywords } from '@brine/runtime';
import { Dict, numberAt, type Value } from '@brine/values';
import type { Ending, RunnerCall } from './call.ts';

export function misused(reason: string): Ending {
  return { value: reason, status: 'misused', success: false };
}

/** Calls a runner. A call that does not fit is a result; any other fault is thrown. */
export function invokeRunner<C>(runner: AnyFunction<C>, context: C, args: readonly Value[], kwargs: Dict): Ending {
  try {
    refuseUnknownKeywords(runner, kwargs);
    const value = runner.invoke(context, args, kwargs);
    return { value, status: 'ok', success: !(value instanceof Dict && numberAt(value, 'retcode')) };
  } catch (thrown) {
    const { kind, message } = asPyError(thrown);
    if (kind === 'TypeError') return misused(`\nPassed invalid arguments: ${message}\n\nUsage:\n${runner.doc}`);
    if (kind === 'SaltInvocationError') return misused(message);
    throw thrown;
  }
}

/** Answers the runners that need no worker, and gives undefined for the rest. */
export function instantAnswers(context: InstantContext): (call: RunnerCall) => Ending | undefined {
  const registry = new Registry(instantRunners);
  return ({ client, name, args, kwargs }) => {
    const runner = client === 'runner' ? registry.get(name) : undefined;
    return runner && invokeRunner(runner, context, args, kwargs);
  };
}
