// `module.run` with the function in `name`.
import { generateJid } from '@brine/host';
import { type AnyFunction, type Context, failed, type Outcome, type Plan, StateFailure } from '@brine/plugin';
import { Dict, dict, didYouMean, PyError, str, type Value } from '@brine/values';
import { availableFunction, positionalParams, reportsSuccess } from './callee.ts';

/** The state system has its own use for these, so a function's argument is written with `m_` in front. */
const RESERVED = ['name', 'names', 'fun', 'state', 'saltenv'];
const keyFor = (parameter: string): string => (RESERVED.includes(parameter) ? `m_${parameter}` : parameter);

export function planNamedCall(context: Context, name: string, written: Dict): Outcome | Plan {
  const callee = availableFunction(context, name);
  if (!callee) return failed(`Module function ${name} is not available`);
  return { comment: `Module function ${name} is set to execute`, apply: () => call(context, name, callee, written) };
}

function call(context: Context, name: string, callee: AnyFunction, written: Dict): Outcome {
  const [args, kwargs] = argumentsOf(context, callee, written);
  let returned: Value;
  try {
    returned = callee.invoke(context, args, kwargs);
  } catch (error) {
    if (!(error instanceof PyError)) throw error;
    return failed(`Module function ${name} threw an exception. Exception: ${error.message}`);
  }
  if (written.has('returner')) sendToReturner(context, str(written.get('returner') ?? null), name, returned);
  return { result: reportsSuccess(returned), comment: `Module function ${name} executed`, changes: { ret: returned } };
}

function argumentsOf(context: Context, callee: AnyFunction, written: Dict): [Value[], Dict] {
  const used = ['returner'];
  const take = (parameter: string): Value | undefined => {
    used.push(keyFor(parameter));
    return written.get(keyFor(parameter));
  };
  const positional = positionalParams(callee).map(([key, { fallback }]) => ({ key, fallback, given: take(key) }));
  const missing = positional.filter(({ given, fallback }) => given === undefined && fallback === undefined);
  if (missing.length > 0) {
    throw new StateFailure(`The following arguments are missing: ${missing.map(({ key }) => keyFor(key)).join(' ')}`);
  }
  const args = positional.map(({ given, fallback }) => (given === undefined ? (fallback as Value) : given));
  let kwargs = new Dict();
  for (const [key, { role }] of Object.entries(callee.params)) {
    const given = role === 'named' ? undefined : take(key);
    if (given === undefined) continue;
    if (role === 'rest' && Array.isArray(given)) args.push(...given);
    else if (role !== 'rest' && given instanceof Dict) kwargs = given;
    else throw new StateFailure(`'${key}' must be a ${role === 'rest' ? 'list' : 'dict'}.`);
  }
  for (const key of written.keys().map(str)) {
    if (used.includes(key)) continue;
    context.warn(`'${key}' does not reach ${callee.name}, and is ignored.${didYouMean(key, used)}`);
  }
  return [args, kwargs];
}

function sendToReturner({ minion }: Context, returner: string, fun: string, returned: Value): void {
  const result = { jid: generateJid(), fun, fun_args: [], return: returned };
  minion.ask('returners.send', dict({ ret: returner.replace(/\.returner$/, ''), result }));
}
