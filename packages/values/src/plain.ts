import { Dict, Float, PyObject, PySet, Tuple, type Value } from './model.ts';
import { str } from './repr.ts';

/** Data as JavaScript usually has it. */
export type Plain = null | boolean | number | bigint | string | Uint8Array | Plain[] | { [key: string]: Plain };

/** For plugins and clients. Keys become text, `1.0` becomes `1`, and tuples and sets become arrays. */
export function toJavaScript(value: Value): Plain {
  if (value instanceof Dict) return Object.fromEntries([...value].map(([key, item]) => [str(key), toJavaScript(item)]));
  if (value instanceof Float) return value.value;
  if (value instanceof Tuple) return value.items.map(toJavaScript);
  if (Array.isArray(value) || value instanceof PySet) return [...value].map(toJavaScript);
  return value instanceof PyObject ? toJavaScript(value.plain() ?? value.str()) : value;
}
