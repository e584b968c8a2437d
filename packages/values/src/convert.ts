import { Dict, Float, PyObject, PySet, Tuple, type Value } from './model.ts';

/** A value written with object literals, for convenience. Properties that are undefined are left out. */
export type Literal = Value | readonly Literal[] | Fields;
export type Fields = { readonly [key: string]: Literal | undefined };

/**
 * Builds a dict from a literal whose keys are written in the source: `dict({ pid, stdout })`.
 * Keys that come from data belong in `new Dict(...)`, since objects reorder keys that look like integers.
 */
export function dict(fields: Fields = {}): Dict {
  const result = new Dict();
  for (const key of Object.keys(fields)) {
    const field = fields[key];
    if (field !== undefined) result.set(key, toValue(field));
  }
  return result;
}

/** Object literals become dicts and fractions become floats. What is already a value keeps its identity. */
export function toValue(literal: Literal): Value {
  if (typeof literal === 'number') return Number.isInteger(literal) ? literal : new Float(literal);
  if (typeof literal !== 'object' || literal === null) return literal;
  if (Array.isArray(literal)) {
    const items = literal.map(toValue);
    return items.every((item, index) => item === literal[index]) ? (literal as Value[]) : items;
  }
  return isModelObject(literal) ? literal : dict(literal as Fields);
}

function isModelObject(value: object): value is Dict | Float | Tuple | Uint8Array | PySet | PyObject {
  return (
    value instanceof Dict ||
    value instanceof Float ||
    value instanceof Tuple ||
    value instanceof Uint8Array ||
    value instanceof PySet ||
    value instanceof PyObject
  );
}

/** Python's `copy.deepcopy`: a container that appears twice, or within itself, is copied once. */
export function deepCopy<T extends Value>(value: T): T {
  return copyOnce(value, new Map()) as T;
}

function copyOnce(value: Value, copies: Map<Value, Value>): Value {
  if (typeof value !== 'object' || value === null) return value;
  const known = copies.get(value);
  if (known !== undefined) return known;
  if (Array.isArray(value)) {
    const list: Value[] = [];
    copies.set(value, list);
    for (const item of value) list.push(copyOnce(item, copies));
    return list;
  }
  if (value instanceof Dict) {
    const copy = new Dict();
    copy.ordered = value.ordered;
    copies.set(value, copy);
    value.each((item, key) => copy.set(key, copyOnce(item, copies)));
    return copy;
  }
  if (value instanceof Tuple) return new Tuple(value.items.map((item) => copyOnce(item, copies)));
  return value instanceof PySet ? new PySet(value) : value;
}
