import { errorMessage } from '@brine/host';
import { type Callable, define, toPlain } from '@brine/jinja';
import { Dict, Float, numeric, PyError, sequenceItems, str, type Value } from '@brine/values';
import type { JSONValue } from '@jmespath-community/jmespath';
import { text } from './arguments.ts';

/** The value that each container given to JMESPath came from, so that those in the result come back untouched. */
const jmespath = (): typeof import('@jmespath-community/jmespath') => require('@jmespath-community/jmespath');

type Originals = Map<JSONValue, Value>;

export function jsonQueryFilter(): Callable {
  return define('json_query', ['data', 'expr'], (data, expression) => {
    const originals: Originals = new Map();
    const [subject, query] = [toJson(toPlain(data), originals), text(expression)];
    try {
      return fromJson(jmespath().search(subject, query), originals);
    } catch (error) {
      throw new PyError('JMESPathError', errorMessage(error));
    }
  });
}

function toJson(value: Value, originals: Originals): JSONValue {
  if (value === null || typeof value === 'string' || typeof value === 'boolean') return value;
  if (numeric(value) !== undefined) return Number(numeric(value));
  // Without a prototype, a query can find nothing but the data.
  const converted: JSONValue = sequenceItems(value)?.map((item) => toJson(item, originals)) ?? Object.create(null);
  for (const [key, item] of value instanceof Dict ? value : []) {
    (converted as Record<string, JSONValue>)[str(key)] = toJson(item, originals);
  }
  originals.set(converted, value);
  return converted;
}

function fromJson(json: JSONValue | undefined, originals: Originals): Value {
  if (typeof json === 'number') return Number.isSafeInteger(json) ? json : new Float(json);
  if (typeof json === 'string' || typeof json === 'boolean') return json;
  if (typeof json !== 'object' || json === null) return null;
  const original = originals.get(json);
  if (original !== undefined) return original;
  if (Array.isArray(json)) return json.map((item) => fromJson(item, originals));
  return new Dict(Object.entries(json).map(([key, item]) => [key, fromJson(item, originals)]));
}
