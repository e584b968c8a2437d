import { compare, compareText, type Dict, PyError, str, textOrBytes, type Value } from '@brine/values';

export function spaces(count: number): string {
  return ' '.repeat(Math.max(0, count));
}

/** A value as people read it: bytes that hold UTF-8 are text. */
export function readable(value: Value): string {
  return str(value instanceof Uint8Array ? textOrBytes(value) : value);
}

/** A dict's entries by key. Keys that have no common order are sorted as text. */
export function sortedEntries(mapping: Dict): [Value, Value][] {
  try {
    return [...mapping].sort(([a], [b]) => compare(a, b));
  } catch (error) {
    if (!(error instanceof PyError)) throw error;
    return [...mapping].sort(([a], [b]) => compareText(str(a), str(b)));
  }
}

const NAMED_MINIONS = 10;

/** The first few of many minions. */
export function nameSome(ids: readonly string[]): string {
  const more = ids.length > NAMED_MINIONS ? ` and ${ids.length - NAMED_MINIONS} more` : '';
  return ids.slice(0, NAMED_MINIONS).join(', ') + more;
}
