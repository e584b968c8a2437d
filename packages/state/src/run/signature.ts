import {
  type AnyState,
  acceptsKeyword,
  type Context,
  collectsKeywords,
  isNamedParam,
  requiredParams,
} from '@brine/plugin';
import { Dict, deepCopy, didYouMean, str, truthy, typeName, type Value } from '@brine/values';
import { field, functionOf, isBookkeeping } from '../high.ts';
import { GLOBAL_ARGUMENTS } from '../keywords.ts';
import { COMMAND_OPTIONS } from './conditions.ts';

/** Global arguments of Salt's that Brine lacks. */
const UNSUPPORTED = ['beacon'];
const WITH_PROVIDERS = ['pkg', 'service'];

/** What a chunk's `provider` asks for, by module: one name for its own module, or a list of `module: name`. */
function providersOf(low: Dict): Dict {
  const given = low.get('provider') ?? null;
  if (!truthy(given)) return new Dict();
  const choices = Array.isArray(given) ? given : [given];
  return new Dict(choices.flatMap((each) => (each instanceof Dict ? [...each] : [[field(low, 'state'), each]])));
}

/** The context in which a chunk's `provider` stands over the `providers` option. */
export function withProviders(context: Context, low: Dict): Context {
  if (!low.has('provider')) return context;
  const chosen = providersOf(low);
  if (chosen.size === 0) return context;
  const usual = context.opts.get('providers');
  const providers = new Dict([...(usual instanceof Dict ? usual : []), ...chosen]);
  return context.derive({ opts: context.opts.copy().set('providers', providers) });
}

/** The state that a chunk calls or, in Salt's words, why it cannot be called. */
export function resolveState(context: Context, low: Dict): AnyState | string[] {
  const name = low.get('name') ?? null;
  const faults: string[] = [];
  if (truthy(name) && typeof name !== 'string') {
    const place = low.has('__sls__') ? `in SLS '${field(low, '__sls__')}' ` : '';
    faults.push(`ID '${str(name)}' ${place}is not formed as a string, but is a ${typeName(name)}`);
  }
  if (Number.isNaN(umaskOf(low))) faults.push(`Invalid umask: ${field(low, 'umask')}`);
  if (faults.length > 0) return faults;

  const full = functionOf(low);
  const state = context.states.get(full);
  const reason = state?.unavailable?.(withProviders(context, low));
  if (!state || reason !== undefined) return describeAbsence(context, low, full, reason);
  for (const key of requiredParams(state.params)) {
    if (!low.has(key)) faults.push(`Missing parameter ${key} for state ${full}`);
  }
  for (const key of UNSUPPORTED) {
    if (truthy(low.get(key)) && !declares(state, key)) faults.push(`The '${key}' argument is not supported`);
  }
  if (
    low.has('provider') &&
    !declares(state, 'provider') &&
    providersOf(low)
      .keys()
      .some((module) => !WITH_PROVIDERS.includes(str(module)))
  ) {
    faults.push(`The 'provider' argument is supported only for ${WITH_PROVIDERS.join(' and ')}`);
  }
  return faults.length > 0 ? faults : state;
}

/** `reason` is why a state that exists cannot work on this host. */
export function describeAbsence(context: Context, low: Dict, full: string, reason?: string): string[] {
  const suggestion = reason === undefined ? context.states.advice(full).trim() : '';
  const why = reason && `Reason: '${field(low, 'state')}' __virtual__ returned False: ${reason}`;
  const lines = low.has('__sls__')
    ? [`State '${full}' was not found in SLS '${field(low, '__sls__')}'`, why ?? `Reason: '${full}' is not available.`]
    : [`Specified state '${full}' was not found`, why ?? ''];
  return [...lines, suggestion].filter(Boolean);
}

/** Undefined if the chunk has none, and NaN if it is not octal. */
export function umaskOf(low: Dict): number | undefined {
  if (!low.has('umask')) return undefined;
  const digits = /^\s*(?:0o)?([0-7]+)\s*$/.exec(field(low, 'umask'))?.[1];
  return digits === undefined ? Number.NaN : Number.parseInt(digits, 8) & 0o777;
}

export function declares(state: AnyState, key: Value): boolean {
  return typeof key === 'string' && isNamedParam(state.params, key);
}

/** A copy of the chunk's arguments that are meant for the state itself. */
export function argumentsFor(state: AnyState, low: Dict): Dict {
  const keepsExtras = collectsKeywords(state.params);
  const forConditions = !keepsExtras && (low.has('onlyif') || low.has('unless')) ? COMMAND_OPTIONS : [];
  const isForExecutor = (key: Value): boolean =>
    GLOBAL_ARGUMENTS.has(key) ||
    isBookkeeping(key) ||
    key === 'provider' ||
    UNSUPPORTED.includes(key as string) ||
    forConditions.includes(key as string);
  const args = new Dict();
  low.each((value, key) => {
    if (declares(state, key) || !isForExecutor(key)) args.set(key, typeof value === 'object' ? deepCopy(value) : value);
  });
  return args;
}

/** Salt's complaint about arguments that a state without `**kwargs` does not take. */
export function invalidKeywords(state: AnyState, low: Dict, args: Dict): string | undefined {
  if (collectsKeywords(state.params)) return undefined;
  const unknown = args
    .keys()
    .map(str)
    .filter((key) => !acceptsKeyword(state.params, key));
  const quoted = unknown.map((key) => `'${key}'`);
  const last = quoted.pop();
  if (last === undefined) return undefined;
  const subject =
    quoted.length === 0
      ? `${last} is an invalid keyword argument`
      : `${quoted.join(', ')} and ${last} are invalid keyword arguments`;
  const hints = unknown.map((key) => didYouMean(key, Object.keys(state.params))).join('');
  return `${subject} for '${functionOf(low)}'${hints && `.${hints}`}`;
}
