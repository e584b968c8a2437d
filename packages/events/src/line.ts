import { Dict, dumpJson, PyObject, textOrBytes, type Value } from '@brine/values';
import type { SaltEvent } from './framing.ts';

/** An event as `state.event` prints it: the tag, a tab and JSON. */
export function eventLine({ tag, data }: SaltEvent, pretty: boolean): string {
  return `${tag}\t${dumpJson(asJsonData(data), pretty ? { indent: 4, sortKeys: true } : {})}`;
}

/** JSON has neither bytes nor dates. */
export function asJsonData(value: Value): Value {
  if (Array.isArray(value)) return value.map(asJsonData);
  if (value instanceof Dict) return new Dict([...value].map(([key, item]) => [asJsonData(key), asJsonData(item)]));
  if (value instanceof PyObject) return value.str();
  if (!(value instanceof Uint8Array)) return value;
  const text = textOrBytes(value);
  return typeof text === 'string' ? text : Buffer.from(value).toString('base64');
}
