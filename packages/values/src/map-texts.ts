import { type Bytes, Dict, type Value } from './model.ts';

type Change = (text: string | Bytes, container?: Dict | Value[], key?: Value) => Value;

/** Replaces each string and each bytes within dicts and lists, in place. Keys stay; a shared container is changed once. */
export function mapTexts(root: Value, change: Change): Value {
  const seen = new Set<Value>();
  const visit = (value: Value, container?: Dict | Value[], key?: Value): Value => {
    if (typeof value === 'string' || value instanceof Uint8Array) return change(value, container, key);
    if (seen.has(value)) return value;
    seen.add(value);
    if (value instanceof Dict) for (const [name, member] of value) value.set(name, visit(member, value, name));
    if (Array.isArray(value)) for (const [index, item] of value.entries()) value[index] = visit(item, value, index);
    return value;
  };
  return visit(root);
}
