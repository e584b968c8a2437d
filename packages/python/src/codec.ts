import { asBuffer, DateTime, Dict, Float, int, PyObject, PySet, Tuple, type Value } from '@brine/values';

// Values as JSON, which Python parses in C and msgpack it cannot. An object has one key, which says what it stands for.

type Tagged = null | boolean | number | string | Tagged[] | { [tag: string]: Tagged };

export function encode(value: Value): Buffer {
  return Buffer.from(JSON.stringify(tagged(value)));
}

export function decode(bytes: Buffer): Value {
  return untagged(JSON.parse(bytes.toString()));
}

function tagged(value: Value): Tagged {
  if (typeof value === 'bigint') return { i: String(value) };
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(tagged);
  if (value instanceof Dict) return { [value.ordered ? 'o' : 'd']: [...value].map(tagged) };
  if (value instanceof Float) return { f: Object.is(value.value, -0) ? '-0' : String(value.value) };
  if (value instanceof Tuple) return { t: value.items.map(tagged) };
  if (value instanceof PySet) return { s: [...value].map(tagged) };
  if (value instanceof DateTime) {
    const { year, month, day, hour, minute, second, microsecond } = value.parts;
    return { T: [year, month, day, hour, minute, second, microsecond] };
  }
  return value instanceof PyObject ? tagged(value.plain() ?? value.str()) : { b: asBuffer(value).toString('base64') };
}

function untagged(value: Tagged): Value {
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(untagged);
  const [tag, content] = Object.entries(value)[0] as [string, Tagged];
  if (tag === 'f') return new Float(Number(content));
  if (tag === 'i') return int(BigInt(content as string));
  if (tag === 'b') return Buffer.from(content as string, 'base64');
  const items = untagged(content) as Value[];
  if (tag === 't') return new Tuple(items);
  if (tag === 's') return new PySet(items);
  if (tag === 'T') {
    const [year = 1, month = 1, day = 1, hour, minute, second, microsecond] = items as number[];
    return DateTime.fromParts({ year, month, day, hour, minute, second, microsecond });
  }
  return Object.assign(new Dict(items as [Value, Value][]), { ordered: tag === 'o' });
}
