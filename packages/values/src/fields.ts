import { Dict, numeric, sequenceItems, type Value } from './model.ts';

// Typed reads of one key. Each gives undefined when the key is missing or holds another type.

export function textAt(source: Dict, key: Value): string | undefined {
  const value = source.get(key);
  return typeof value === 'string' ? value : undefined;
}

export function numberAt(source: Dict, key: Value): number | undefined {
  const value = source.get(key);
  const number = typeof value === 'boolean' ? undefined : numeric(value);
  return number === undefined ? undefined : Number(number);
}

export function dictAt(source: Dict, key: Value): Dict | undefined {
  const value = source.get(key);
  return value instanceof Dict ? value : undefined;
}

export function listAt(source: Dict, key: Value): readonly Value[] | undefined {
  return sequenceItems(source.get(key));
}

/** The strings of a list, or a single string as a list of one. */
export function textsAt(source: Dict, key: Value): string[] {
  const value = source.get(key);
  return (sequenceItems(value) ?? [value]).filter((item) => typeof item === 'string');
}
