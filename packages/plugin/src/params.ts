import {
  Dict,
  equals,
  type Float,
  numeric,
  repr,
  sequenceItems,
  str,
  truthy,
  typeName,
  type Value,
} from '@brine/values';

/** Why an argument cannot be used. The binder adds the names of the function and the argument. */
export class ArgumentProblem extends Error {}

export interface Param<T = unknown> {
  readonly role: 'named' | 'rest' | 'keywords' | 'ignoredKeywords';
  /** For the reference pages. */
  readonly typeLabel: string;
  /** Undefined when the argument is required. */
  readonly fallback: Value | undefined;
  /** False for an argument that Salt has and Brine refuses. */
  readonly supported: boolean;
  convert(value: Value): T;
}

/** Parameters in Salt's order. Those after `rest` are keyword-only; those after `**kwargs` are Salt's keys of it. */
export type Params = Readonly<Record<string, Param>>;
export type Args<P extends Params> = { [K in keyof P]: P[K] extends Param<infer T> ? T : never };

/** `kind()` is required, `kind(x)` defaults to x, and `kind(null)` defaults to None and also accepts it. */
export interface ParamKind<T, Default> {
  (fallback?: Default): Param<T>;
  (fallback: null): Param<T | null>;
}

function named<T>(typeLabel: string, fallback: Value | undefined, convert: (value: Value) => T): Param<T> {
  return { role: 'named', typeLabel, fallback, supported: true, convert };
}

/** Makes a kind of parameter. `convert` gives undefined for a value that it cannot take. */
export function paramKind<T, Default extends Value>(
  typeLabel: string,
  convert: (value: Value) => T | undefined,
): ParamKind<T, Default> {
  return ((fallback?: Value) =>
    named(typeLabel, fallback, (given) => {
      // Templates often pass None for "not set".
      const value = given === null && fallback !== undefined ? fallback : given;
      if (value === null && fallback === null) return null;
      const converted = convert(value);
      if (converted === undefined) throw new ArgumentProblem(`must be ${typeLabel}, not ${typeName(value)}`);
      return converted;
    })) as ParamKind<T, Default>;
}

function toText(value: Value): string | undefined {
  if (typeof value === 'string') return value;
  // YAML turns an unquoted name such as 1000 or 1.5 into a number.
  return numeric(value) === undefined ? undefined : str(value);
}

function toNumber(value: Value): number | undefined {
  const number = typeof value === 'string' && value.trim() !== '' ? Number(value) : Number(numeric(value));
  return Number.isNaN(number) ? undefined : number;
}

function toTexts(value: Value): string[] | undefined {
  const texts = (sequenceItems(value) ?? [value]).map(toText);
  return texts.every((text) => text !== undefined) ? texts : undefined;
}

function flag(fallback?: boolean): Param<boolean>;
function flag(fallback: null): Param<boolean | null>;
function flag(fallback?: boolean | null): Param<boolean | null> {
  return named('a boolean', fallback, (value) => (value === null && fallback === null ? null : truthy(value)));
}

function collector<T>(role: Param['role'], typeLabel: string): Param<T> {
  return { role, typeLabel, fallback: undefined, supported: true, convert: (value) => value as T };
}

export const param = {
  /** Any value, untouched. */
  value: (fallback?: Value): Param<Value> => named('any value', fallback, (value) => value),
  /** A string; numbers and booleans are taken as their text. */
  text: paramKind<string, string>('text', toText),
  /** A list of strings; a single one is taken as a list of one. */
  texts: paramKind<string[], string | string[]>('text or a list of text', toTexts),
  /** Python's truthiness. */
  flag,
  integer: paramKind<number, number>('an integer', (value) => {
    const number = toNumber(value);
    return Number.isInteger(number) ? number : undefined;
  }),
  number: paramKind<number, number | Float>('a number', toNumber),
  list: paramKind<Value[], Value[]>('a list', (value) => sequenceItems(value)?.slice()),
  dict: paramKind<Dict, Dict>('a dictionary', (value) => (value instanceof Dict ? value : undefined)),
  /** Python's `*args`. */
  rest: (): Param<Value[]> => collector('rest', 'any values'),
  /** Python's `**kwargs`, for a function that uses or passes on whatever it is given. */
  keywords: (): Param<Dict> => collector('keywords', 'any keywords'),
  /** A `**kwargs` whose unknown keys Salt drops. Brine drops them too, with a warning. */
  ignoredKeywords: (): Param<undefined> => collector('ignoredKeywords', 'ignored'),
  /** An argument of Salt's that Brine lacks. Any value but its default fails, by name. */
  unsupported: (fallback: Value, reason: string): Param<undefined> => ({
    ...named(`not supported: ${reason}`, fallback, (value) => {
      if (value === null || equals(value, fallback)) return undefined;
      throw new ArgumentProblem(`is not supported (${reason}); leave it out or set it to ${repr(fallback)}`);
    }),
    supported: false,
  }),
};
