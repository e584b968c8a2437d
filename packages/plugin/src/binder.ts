import { Dict, deepCopy, didYouMean, PyError, str, type Value } from '@brine/values';
import { InvocationError } from './errors.ts';
import { type Args, ArgumentProblem, type Param, type Params } from './params.ts';

export interface Signature<P extends Params = Params> {
  readonly name: string;
  readonly params: P;
}

interface Layout {
  readonly named: ReadonlyMap<string, Param>;
  /** As `named`, in the form that is quickest to walk. */
  readonly inOrder: readonly { readonly key: string; readonly parameter: Param }[];
  /** Copying an object of fifty keys is far quicker than growing one. */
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
    layout = {
      named: new Map(named),
      inOrder: named.map(([key, parameter]) => ({ key, parameter })),
      blank: Object.fromEntries(
        [...named, ...entries.filter(([, p]) => p.role === 'rest' || p.role === 'keywords')].map(([key]) => [
          key,
          null,
        ]),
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
  const given = new Map<string, Value>();
  const extra = new Dict();
  if (args.length > layout.positional.length && layout.rest === undefined) {
    throw callError(name, tooManyPositional(layout, args.length));
  }
  for (let index = 0; index < args.length && index < layout.positional.length; index++) {
    given.set(layout.positional[index] as string, args[index] as Value);
  }
  kwargs?.each((rawKey, value) => {
    const key = str(rawKey);
    if (given.has(key)) throw callError(name, `got multiple values for argument '${key}'`);
    if (layout.named.has(key)) given.set(key, value);
    else if (layout.keywords !== undefined) extra.set(key, value);
    else if (!layout.dropsUnknown) throw callError(name, `got an unexpected keyword argument '${key}'`);
    else warn(`'${key}' is not an argument of ${name}, and is ignored.${didYouMean(key, layout.named.keys())}`);
  });

  const bound: Record<string, unknown> = { ...layout.blank };
  const missing: string[] = [];
  for (const { key, parameter } of layout.inOrder) {
    const value = given.get(key);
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

function tooManyPositional({ named, positional }: Layout, count: number): string {
  const most = positional.length;
  const least = positional.filter((key) => named.get(key)?.fallback === undefined).length;
  const range = least === most ? `${most}` : `from ${least} to ${most}`;
  const noun = least === 1 && most === 1 ? 'argument' : 'arguments';
  return `takes ${range} positional ${noun} but ${count} ${count === 1 ? 'was' : 'were'} given`;
}

function missingArguments(keys: string[]): string {
  const quoted = keys.map((key) => `'${key}'`);
  const list = quoted.length <= 2 ? quoted.join(' and ') : `${quoted.slice(0, -1).join(', ')}, and ${quoted.at(-1)}`;
  return `missing ${keys.length} required positional argument${keys.length === 1 ? '' : 's'}: ${list}`;
}
