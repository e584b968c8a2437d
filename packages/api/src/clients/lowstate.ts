import { Dict, numeric, str, truthy, type Value } from '@brine/values';
import type { Api } from '../api.ts';
import { HttpError } from '../http/errors.ts';

/** One command of a request. Each key is taken once, so what is left over can be told. A form gives only text. */
export class Lowstate {
  readonly rest: Dict;

  constructor(given: Dict) {
    this.rest = given.copy();
  }

  take(key: Value): Value | undefined {
    return this.rest.pop(key) ?? undefined;
  }

  required(key: string): Value {
    return this.take(key) ?? this.fail(key, 'is missing');
  }

  text(key: string): string | undefined {
    const value = this.take(key);
    return value === undefined ? undefined : str(value);
  }

  number(key: string): number | undefined {
    const value = this.take(key) ?? '';
    if (value === '') return undefined;
    const number = Number(typeof value === 'string' ? value : numeric(value));
    return number >= 0 ? number : this.fail(key, 'must be a number');
  }

  flag(key: string): boolean {
    const value = this.take(key);
    return typeof value === 'string' ? !/^(?:false|no|0|)$/i.test(value) : truthy(value);
  }

  /** A single value stands for a list of one. */
  args(): Value[] {
    const value = this.take('arg') ?? [];
    return Array.isArray(value) ? value : [value];
  }

  kwargs(): Dict {
    const value = this.take('kwarg') ?? new Dict();
    return value instanceof Dict ? value : this.fail('kwarg', 'must be a dictionary');
  }

  /** Drops keys that Salt drops too, with a warning. */
  ignore(keys: readonly Value[], fun: string, { log, counters }: Api): void {
    const names = keys.filter((key) => truthy(this.take(key))).map(str);
    if (names.length === 0 || !counters.add('api_keys_ignored')) return;
    const what = JSON.stringify({ fun, ignored: names }).slice(0, 300);
    log.warning(`Ignoring keys of a command: ${what}. A function's keywords belong in 'kwarg'.`);
  }

  fail(key: string, problem: string): never {
    throw new HttpError(400, `'${key}' ${problem}`);
  }
}
