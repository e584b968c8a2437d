import { Dict, didYouMean, repr, str, type Value } from '@brine/values';
import type { CallContext } from '../types.ts';
import { type Protocol, TemplateObject, typeError } from './object.ts';

export type Invoke = (args: readonly Value[], kwargs: Dict, context: CallContext) => Value;

/** A filter, test, method or function. A filter or test gets its subject as the first argument. */
export class Callable extends TemplateObject implements Protocol {
  readonly typeName = 'builtin_function_or_method';
  readonly name: string;
  readonly call: Invoke;

  constructor(name: string, call: Invoke) {
    super();
    this.name = name;
    this.call = call;
  }

  override repr(): string {
    return `<function ${this.name}>`;
  }

  alias(name: string): Callable {
    return new Callable(name, this.call);
  }
}

/** `'name'` is required, `['name', default]` is optional; `'*args'` and `'**kwargs'` come last. */
export type Parameter = string | readonly [name: string, fallback: Value];

export type Bound<P extends readonly Parameter[]> = {
  -readonly [K in keyof P]: P[K] extends `**${string}` ? Dict : P[K] extends `*${string}` ? Value[] : Value;
};

/** Declares a callable whose arguments bind by Python's rules: `define('f', ['a', ['b', 1]], (a, b) => ...)`. */
export function define<const P extends readonly Parameter[]>(
  name: string,
  parameters: P,
  body: (...values: Bound<P>) => Value,
): Callable {
  const bind = binder(name, parameters);
  return new Callable(name, (args, kwargs) => body(...bind(args, kwargs)));
}

/** As `define`, with the calling template's context before the arguments. */
export function defineWithContext<const P extends readonly Parameter[]>(
  name: string,
  parameters: P,
  body: (context: CallContext, ...values: Bound<P>) => Value,
): Callable {
  const bind = binder(name, parameters);
  return new Callable(name, (args, kwargs, context) => body(context, ...bind(args, kwargs)));
}

export const NO_KEYWORDS = new Dict();

interface Signature {
  readonly name: string;
  readonly names: readonly string[];
  readonly defaults: readonly (Value | undefined)[];
  readonly takesRest: boolean;
  readonly takesKeywords: boolean;
}

export function binder<P extends readonly Parameter[]>(
  name: string,
  parameters: P,
): (args: readonly Value[], kwargs: Dict) => Bound<P> {
  let signature: Signature | undefined;
  return (args, kwargs) => {
    signature ??= readSignature(name, parameters);
    return bindArguments(signature, args, kwargs) as Bound<P>;
  };
}

function readSignature(name: string, parameters: readonly Parameter[]): Signature {
  const all = parameters.map((parameter) => (typeof parameter === 'string' ? parameter : parameter[0]));
  return {
    name,
    names: all.filter((label) => !label.startsWith('*')),
    defaults: parameters.map((parameter) => (typeof parameter === 'string' ? undefined : parameter[1])),
    takesRest: all.some((label) => /^\*\w/.test(label)),
    takesKeywords: all.some((label) => label.startsWith('**')),
  };
}

function bindArguments(signature: Signature, args: readonly Value[], kwargs: Dict): readonly (Value | undefined)[] {
  const { name, names, defaults, takesRest, takesKeywords } = signature;
  if (args.length === names.length && kwargs.size === 0 && !takesRest && !takesKeywords) return args;
  if (args.length > names.length && !takesRest) {
    throw typeError(`${name}() takes at most ${names.length} positional argument(s) (${args.length} given)`);
  }
  const values: (Value | undefined)[] = args.slice(0, names.length);
  const extra = takesKeywords ? new Dict() : undefined;
  if (kwargs.size > 0) bindKeywords(signature, kwargs, values, extra);
  for (let index = args.length; index < names.length; index++) {
    if (values[index] === undefined) values[index] = defaults[index];
    if (values[index] === undefined) throw typeError(`${name}() missing required argument '${names[index]}'`);
  }
  if (takesRest) values.push(args.slice(names.length));
  if (extra) values.push(extra);
  return values;
}

function bindKeywords({ name, names }: Signature, kwargs: Dict, values: (Value | undefined)[], extra?: Dict): void {
  for (const [key, value] of kwargs) {
    const index = names.indexOf(str(key));
    if (index >= 0 && values[index] !== undefined) {
      throw typeError(`${name}() got multiple values for argument ${repr(key)}`);
    }
    if (index >= 0) values[index] = value;
    else if (extra) extra.set(key, value);
    else throw typeError(`${name}() got an unexpected keyword argument ${repr(key)}${suggestion(str(key), names)}`);
  }
}

/** A sentence to append to a message that has no full stop, or nothing. */
export function suggestion(name: string, candidates: Iterable<string>): string {
  const sentence = didYouMean(name, candidates);
  return sentence && `.${sentence}`;
}
