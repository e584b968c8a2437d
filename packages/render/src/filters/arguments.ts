import { Callable, type CallContext, textOf, Undefined } from '@brine/jinja';
import type { Context } from '@brine/plugin';
import { type Bytes, Dict, PyError, sequenceItems, typeName, type Value } from '@brine/values';

/** The job that the calling template renders in. */
export function contextOf(call: CallContext): Context {
  return call.host as Context;
}

export function wrongType(value: Value, wanted: string): PyError {
  if (value instanceof Undefined) value.fail();
  return new PyError('TypeError', `expected ${wanted}, not ${typeName(value)}`);
}

export function text(value: Value): string {
  const found = textOf(value);
  if (found === undefined) throw wrongType(value, 'a string');
  return found;
}

export function textOrData(value: Value): string | Bytes {
  return value instanceof Uint8Array ? value : text(value);
}

export function integer(value: Value): number {
  if (typeof value !== 'number' && typeof value !== 'boolean') throw wrongType(value, 'an integer');
  return Number(value);
}

export function mapping(value: Value): Dict {
  if (!(value instanceof Dict)) throw wrongType(value, 'a dict');
  return value;
}

/** Makes a filter give back any undefined value within its subject, so that `x | yaml | default(...)` works. */
export function passingUndefined(filter: Callable): Callable {
  return new Callable(
    filter.name,
    (args, kwargs, call) => findUndefined(args[0] ?? null, new Set()) ?? filter.call(args, kwargs, call),
  );
}

function findUndefined(value: Value, seen: Set<Value>): Undefined | undefined {
  if (typeof value !== 'object' || seen.has(value)) return undefined;
  if (value instanceof Undefined) return value.strict ? value : undefined;
  seen.add(value);
  for (const item of value instanceof Dict ? value.values() : (sequenceItems(value) ?? [])) {
    const found = findUndefined(item, seen);
    if (found) return found;
  }
  return undefined;
}
