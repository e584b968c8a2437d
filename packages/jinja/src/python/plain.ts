import { Dict, PySet, Tuple, type Value } from '@brine/values';
import { DictView, Range, toList } from './collections.ts';
import { Markup } from './markup.ts';
import { PyIterator } from './object.ts';
import { Undefined } from './undefined.ts';

/**
 * A value as code outside templates expects it: Markup becomes a string; views, ranges and generators become lists;
 * an undefined value is an error when strict and None when lenient. A container that holds none of these is
 * returned as it is, so a function that changes its argument still changes the template's.
 */
export function toPlain(value: Value): Value {
  return typeof value === 'object' && value !== null ? convert(value, new Map()) : value;
}

function convert(value: Value, seen: Map<Value, Value>): Value {
  if (typeof value !== 'object' || value === null) return value;
  if (value instanceof Markup) return value.text;
  if (value instanceof Undefined) return value.strict ? value.fail() : null;
  const known = seen.get(value);
  if (known !== undefined) return known;
  seen.set(value, value);
  const result = convertContainer(value, (items) => {
    const converted = items.map((item) => convert(item, seen));
    return converted.some((item, index) => item !== items[index]) ? converted : undefined;
  });
  seen.set(value, result);
  return result;
}

/** `changed` gives undefined when every item stays as it is. */
function convertContainer(value: Value, changed: (items: readonly Value[]) => Value[] | undefined): Value {
  if (Array.isArray(value)) return changed(value) ?? value;
  if (value instanceof DictView || value instanceof Range || value instanceof PyIterator) {
    return convertContainer(toList(value), changed);
  }
  if (value instanceof Tuple || value instanceof PySet) {
    const items = changed(toList(value));
    return items ? new (value instanceof Tuple ? Tuple : PySet)(items) : value;
  }
  if (!(value instanceof Dict)) return value;
  const [keys, values] = [changed(value.keys()), changed(value.values())];
  if (!keys && !values) return value;
  const members = values ?? value.values();
  const result = new Dict((keys ?? value.keys()).map((key, index) => [key, members[index] as Value]));
  result.ordered = value.ordered;
  return result;
}
