import { splitStateKey } from '@brine/runner';
import { Dict, dictAt, listAt, sequenceItems, str, textAt, truthy, type Value } from '@brine/values';

export const HIGHSTATE = 'highstate';

/** Each function that applies states, with the keyword of the argument that says which. */
const SCOPE_ARGUMENTS = new Map([
  ['state.apply', 'mods'],
  ['state.apply_plan', 'mods'],
  ['state.highstate', undefined],
  ['state.sls', 'mods'],
  ['state.sls_id', 'id_'],
  ['state.single', 'fun'],
  ['state.top', 'topfn'],
]);

/** One function of a job, as its minion reports it. */
export interface Call {
  readonly fun: string;
  readonly args: readonly Value[];
  readonly value: Value;
  readonly succeeded: boolean;
}

/** A real run of states. */
export interface StateRun {
  readonly fun: string;
  readonly scope: string;
  readonly states: readonly (readonly [key: string, result: Dict])[];
  /** Why no state ran, such as a template that does not render. */
  readonly error: string | undefined;
}

export function callsOf(load: Dict): Call[] {
  const args = listAt(load, 'fun_args') ?? listAt(load, 'arg') ?? [];
  const several = listAt(load, 'fun');
  return (several?.map(str) ?? [textAt(load, 'fun') ?? '']).map((fun, index) => {
    const part = (key: string): Value | undefined =>
      several ? (dictAt(load, key)?.get(fun) ?? listAt(load, key)?.[index]) : load.get(key);
    const succeeded = part('success') !== false && !truthy(part('retcode'));
    return { fun, args: several ? (sequenceItems(args[index]) ?? []) : args, value: part('return') ?? null, succeeded };
  });
}

/** `highstate`, the SLS names, or the function of a single state. Empty for a call that applies no states. */
export function scopeOf({ fun, args }: Pick<Call, 'fun' | 'args'>): string {
  if (!SCOPE_ARGUMENTS.has(fun)) return '';
  const keyword = SCOPE_ARGUMENTS.get(fun);
  const positional = args.find((word) => !(word instanceof Dict) && !(typeof word === 'string' && /^\w+=/.test(word)));
  const named = (keyword && (positional ?? keywordOf(args, keyword))) || [];
  const scope = (sequenceItems(named) ?? [named]).map(str).join(',').slice(0, 200);
  // Only the minion knows what a plan was of.
  const isPlanned = keywordOf(args, 'plan') !== undefined;
  return scope || (['state.apply', 'state.highstate'].includes(fun) && !isPlanned ? HIGHSTATE : fun);
}

/** `salt` sends keywords as a dict, and `salt-call` as it was given them. */
export function keywordOf(args: readonly Value[], name: string): Value | undefined {
  for (const word of args) {
    if (word instanceof Dict && word.has(name)) return word.get(name);
    if (typeof word === 'string' && word.startsWith(`${name}=`)) return word.slice(name.length + 1);
  }
  return undefined;
}

/** Undefined for another function, a dry run, and a run that gave way to another or was refused for its plan. */
export function stateRunOf(call: Call): StateRun | undefined {
  const { fun, args, value, succeeded } = call;
  const scope = scopeOf(call);
  const isSet = (flag: string): boolean => /^(?:true|yes|on|1)$/i.test(str(keywordOf(args, flag) ?? null));
  if (!scope || isSet('test') || isSet('mock')) return undefined;
  if (value instanceof Dict) {
    const states = [...value].filter(
      (entry): entry is [string, Dict] => entry[1] instanceof Dict && splitStateKey(str(entry[0])) !== undefined,
    );
    const wasRefused = /^plan_\|-.*_\|-unchanged$/.test(states[0]?.[0] ?? '');
    return states.length === value.size && !wasRefused ? { fun, scope, states, error: undefined } : undefined;
  }
  const error = textOf(value);
  return succeeded || /is running as PID|Nothing was applied: /.test(error)
    ? undefined
    : { fun, scope, states: [], error };
}

export function hasPassed({ states, error }: StateRun): boolean {
  return error === undefined && states.every(([, result]) => result.get('result') !== false);
}

/** A comment, or a run's errors: text, or a list of lines. */
export function textOf(value: Value): string {
  return (sequenceItems(value) ?? [value]).map(str).join('\n');
}
