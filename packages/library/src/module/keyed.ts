// `module.run` with functions as its keys.
import { type AnyFunction, type Context, failed, InvocationError, type Outcome, type Plan } from '@brine/plugin';
import { Dict, PyError, sequenceItems, str, type Value } from '@brine/values';
import { availableFunction, positionalParams, reportsSuccess } from './callee.ts';

/** A suffix after a colon lets one state call a function twice. */
const functionIn = (key: string): string => key.split(':')[0] as string;

export function planKeyedCalls(context: Context & { test: boolean }, calls: Dict): Outcome | Plan {
  const name = calls.keys().map(str);
  const functions = name.map(functionIn);
  const missing = functions.filter((each) => !availableFunction(context, each));
  const present = functions.filter((each) => !missing.includes(each));
  const forecast = present.length > 0 ? `Function${plural(present)} ${present.join(', ')} to be executed.` : '';
  if (missing.length === 0) return { name, comment: forecast, apply: () => callAll(context, calls) };
  const complaint = `Unavailable function${plural(missing)}: ${missing.join(', ')}.`;
  return { ...failed(context.test ? `${complaint} ${forecast}`.trim() : complaint), name };
}

/** Salt prints the outcome of its test for a plural. */
const plural = (names: readonly string[]): string => (names.length > 1 ? 'True' : '');

function callAll(context: Context, calls: Dict): Outcome {
  const changes = new Dict();
  const failures: string[] = [];
  const successes: string[] = [];
  for (const [rawKey, written] of calls) {
    const key = str(rawKey);
    let returned: Value;
    try {
      returned = call(context, context.functions.get(functionIn(key)) as AnyFunction, written);
    } catch (error) {
      if (!(error instanceof PyError)) throw error;
      failures.push(`'${key}' failed: ${error.message}`);
      continue;
    }
    const commentOr = (fallback: string): string =>
      returned instanceof Dict && returned.has('comment') ? str(returned.get('comment') ?? null) : fallback;
    if (reportsSuccess(returned)) {
      successes.push(`${key}: ${commentOr(returned instanceof Dict ? 'Success' : str(returned))}`);
      changes.set(key, returned);
    } else
      failures.push(returned === false ? `'${key}': False` : `'${key}' failed: ${commentOr('(error message N/A)')}`);
  }
  return { result: failures.length === 0, comment: [...failures, ...successes].join(', '), changes };
}

/** In the list of arguments, a dict holds keywords and anything else is positional. */
function call(context: Context, callee: AnyFunction, written: Value): Value {
  const items = written === null ? [] : sequenceItems(written);
  if (!items) throw new InvocationError('Its arguments must be a list');
  const args = items.filter((item) => !(item instanceof Dict));
  const kwargs = new Dict();
  // The first mention of a keyword wins.
  for (const item of items.toReversed()) if (item instanceof Dict) kwargs.update(item);
  const missing = positionalParams(callee)
    .slice(args.length)
    .filter(([key, { fallback }]) => fallback === undefined && !kwargs.has(key));
  if (missing.length > 0) throw new InvocationError(`Missing arguments: ${missing.map(([key]) => key).join(', ')}`);
  return callee.invoke(context, args, kwargs);
}
