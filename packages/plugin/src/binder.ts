import { Dict, deepCopy, didYouMean, PyError, str, type Value } from '@brine/values';
import { InvocationError } from './errors.ts';
import { type Args, ArgumentProblem, type Param, type Params } from './params.ts';

export interface Signature<P extends Params = Params> {
  readonly name: string;
  readonly params: P;
}

interface Layout {
  /** Each named parameter's place in `slots`. */
  readonly named: ReadonlyMap<string, number>;
  /** The named parameters, in order. `isPreset` if `blank` holds the default, ready for use. */
  readonly slots: readonly { readonly key: string; readonly parameter: Param; readonly isPreset: boolean }[];
  /** Has every key of the result. Copying an object of fifty keys is far quicker than growing one. */
  readonly blank: Readonly<Record<string, unknown>>;
  readonly required: readonly string[];
  readonly positional: readonly string[];
  readonly rest: string | undefined;
  readonly keywords: string | undefined;
  readonly dropsUnknown: boolean;
}

const layouts = new WeakMap<Params, Layout>();

function layoutOf(params: Params): Layout {
  let layout = layouts.get(params);
  if (!layout) {
    const entries = Object.entries(params);
    const withRole = (role: Param['role']): string | undefined => entries.find(([, p]) => p.role === role)?.[0];
    const firstCollector = entries.findIndex(([, p]) => p.role !== 'named');
    const named = entries.filter(([, p]) => p.role === 'named');
    const presets = presetsOf(named);
    const keys = entries.filter(([, p]) => p.role !== 'ignoredKeywords').map(([key]) => key);
    layout = {
      named: new Map(named.map(([key], index) => [key, index])),
      slots: named.map(([key, parameter]) => ({ key, parameter, isPreset: presets.has(key) })),
      // JSON.parse gives an object of fixed shape, where adding keys would give a hash table.
      blank: Object.assign(
        JSON.parse(`{${keys.map((key) => `${JSON.stringify(key)}:null`)}}`),
        Object.fromEntries(presets),
      ),
      required: named.filter(([, p]) => p.fallback === undefined).map(([key]) => key),
      positional: entries.slice(0, firstCollector < 0 ? undefined : firstCollector).map(([name]) => name),
      rest: withRole('rest'),
      keywords: withRole('keywords'),
      dropsUnknown: withRole('ignoredKeywords') !== undefined,
    };
    layouts.set(params, layout);
  }
  return layout;
}

/** The defaults that every call can share. Text is not among them: a path's meaning may depend on the host. */
function presetsOf(named: readonly [string, Param][]): Map<string, unknown> {
  const presets = new Map<string, unknown>();
  for (const [key, parameter] of named) {
    const { fallback } = parameter;
    if (fallback !== null && typeof fallback !== 'boolean') continue;
    try {
      const value = parameter.convert(fallback);
      if (typeof value !== 'object' || value === null) presets.set(key, value);
    } catch {
      // A call that relies on this default is told so.
    }
  }
  return presets;
}

export function isNamedParam(params: Params, name: string): boolean {
  return layoutOf(params).named.has(name);
}

/** Whether a keyword argument of this name would bind. */
export function acceptsKeyword(params: Params, name: string): boolean {
  const layout = layoutOf(params);
  return layout.named.has(name) || layout.keywords !== undefined || layout.dropsUnknown;
}

export function collectsKeywords(params: Params): boolean {
  return layoutOf(params).keywords !== undefined;
}

export function requiredParams(params: Params): readonly string[] {
  return layoutOf(params).required;
}

/**
 * Binds a call by Python's rules, with Python's wording for a call that does not fit, then converts each argument.
 * `warn` hears of each keyword that is dropped.
 */
export function bindArguments<P extends Params>(
  { name, params }: Signature<P>,
  args: readonly Value[],
  kwargs: Dict | undefined,
  warn: (message: string) => void,
): Args<P> {
  const layout = layoutOf(params);
  const given = new Array<Value | undefined>(layout.slots.length);
  const extra = new Dict();
  if (args.length > layout.positional.length && layout.rest === undefined) {
    throw callError(name, tooManyPositional(layout, args.length));
  }
  for (let index = 0; index < args.length && index < layout.positional.length; index++) {
    given[index] = args[index];
  }
  kwargs?.each((value, rawKey) => {
    const key = str(rawKey);
    const index = layout.named.get(key);
    if (index !== undefined && given[index] !== undefined)
      throw callError(name, `got multiple values for argument '${key}'`);
    if (index !== undefined) given[index] = value;
    else if (layout.keywords !== undefined) extra.set(key, value);
    else if (!layout.dropsUnknown) throw callError(name, `got an unexpected keyword argument '${key}'`);
    else warn(`'${key}' is not an argument of ${name}, and is ignored.${didYouMean(key, layout.named.keys())}`);
  });

  const bound: Record<string, unknown> = { ...layout.blank };
  const missing: string[] = [];
  for (let index = 0; index < given.length; index++) {
    const { key, parameter, isPreset } = layout.slots[index] as Layout['slots'][number];
    const value = given[index];
    if (value === undefined && isPreset) continue;
    if (value !== undefined) bound[key] = convert(name, key, parameter, value);
    else if (parameter.fallback !== undefined) bound[key] = convert(name, key, parameter, fresh(parameter.fallback));
    else missing.push(key);
  }
  if (missing.length > 0) throw callError(name, missingArguments(missing));
  if (layout.rest !== undefined) bound[layout.rest] = args.slice(layout.positional.length);
  if (layout.keywords !== undefined) bound[layout.keywords] = extra;
  return bound as Args<P>;
}

/** A body may change its arguments, and the next call must not see that. */
function fresh(fallback: Value): Value {
  return typeof fallback === 'object' && fallback !== null ? deepCopy(fallback) : fallback;
}

function convert(functionName: string, key: string, parameter: Param, value: Value): unknown {
  try {
    return parameter.convert(value);
  } catch (error) {
    if (!(error instanceof ArgumentProblem)) throw error;
    throw new InvocationError(`Argument '${key}' of ${functionName} ${error.message}`);
  }
}

function callError(name: string, problem: string): PyError {
  return new PyError('TypeError', `${name.slice(name.lastIndexOf('.') + 1)}() ${problem}`);
}

function tooManyPositional({ required, positional }: Layout, count: number): string {
  const most = positional.length;
  const least = positional.filter((key) => required.includes(key)).length;
  const range = least === most ? `${most}` : `from ${least} to ${most}`;
  const noun = least === 1 && most === 1 ? 'argument' : 'arguments';
  return `takes ${range} positional ${noun} but ${count} ${count === 1 ? 'was' : 'were'} given`;
}

function missingArguments(keys: string[]): string {
  const quoted = keys.map((key) => `'${key}'`);
  const list = quoted.length <= 2 ? quoted.join(' and ') : `${quoted.slice(0, -1).join(', ')}, and ${quoted.at(-1)}`;
  return `missing ${keys.length} required positional argument${keys.length === 1 ? '' : 's'}: ${list}`;
}
