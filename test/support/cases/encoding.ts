import { compareText, Dict, Float, int, PyObject, PySet, repr, Tuple, type Value } from '@brine/values';

/** A Python value as plain JSON. What JSON would lose is tagged: `{"$float": "1.0"}`, `{"$tuple": []}`. */
export type Encoded = null | boolean | number | string | Encoded[] | EncodedFields;
export type EncodedFields = { [key: string]: Encoded };

export function isFields(value: unknown): value is EncodedFields {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function encode(value: Value): Encoded {
  if (typeof value === 'bigint') return { $int: String(value) };
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(encode);
  if (value instanceof Float) return { $float: repr(value) };
  if (value instanceof Uint8Array) return { $bytes: Buffer.from(value).toString('latin1') };
  if (value instanceof Tuple) return { $tuple: value.items.map(encode) };
  if (value instanceof PySet) return { $set: [...value].sort((a, b) => compareText(repr(a), repr(b))).map(encode) };
  if (value instanceof PyObject) return { $object: value.repr() };
  // An object would reorder keys that look like integers.
  const plain = value.keys().every((key) => typeof key === 'string' && !/^(\d+|\$[a-z]+)$/.test(key));
  const entries = [...value].map(([key, item]) => [encode(key), encode(item)]);
  return plain ? Object.fromEntries(entries) : { $dict: entries };
}

export function decode(value: Encoded): Value {
  if (Array.isArray(value)) return value.map(decode);
  if (!isFields(value)) return value;
  if ('$int' in value) return int(BigInt(value.$int as string));
  if ('$float' in value) return new Float(Number((value.$float as string).replace('inf', 'Infinity')));
  if ('$bytes' in value) return Buffer.from(value.$bytes as string, 'latin1');
  if ('$tuple' in value) return new Tuple((value.$tuple as Encoded[]).map(decode));
  const entries = '$dict' in value ? (value.$dict as [Encoded, Encoded][]) : Object.entries(value);
  return new Dict(entries.map(([key, item]) => [decode(key), decode(item)]));
}

/** Rewrites every string, keys included. */
export function mapText<T>(value: T, change: (text: string) => string): T {
  if (typeof value === 'string') return change(value) as T;
  if (Array.isArray(value)) return value.map((item) => mapText(item, change)) as T;
  if (!isFields(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [change(key), mapText(item, change)])) as T;
}

/** The value as one line of YAML. */
export function flowYaml(value: Encoded): string {
  if (Array.isArray(value)) return `[${value.map(flowYaml).join(', ')}]`;
  if (!isFields(value)) return JSON.stringify(value);
  if ('$int' in value || '$float' in value) return String(value.$int ?? value.$float);
  const entries = '$dict' in value ? (value.$dict as [Encoded, Encoded][]) : Object.entries(value);
  return `{${entries.map(([key, item]) => `${flowYaml(key)}: ${flowYaml(item)}`).join(', ')} }`;
}
