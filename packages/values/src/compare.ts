import { Dict, Float, numeric, PyError, PyObject, PySet, Tuple, typeName, type Value } from './model.ts';

/** Python's `bool(value)`. A missing value is false. */
export function truthy(value: Value | undefined): boolean {
  if (typeof value !== 'object' || value === null) return Boolean(value);
  if (Array.isArray(value) || value instanceof Uint8Array) return value.length > 0;
  if (value instanceof Dict || value instanceof PySet) return value.size > 0;
  if (value instanceof Float) return value.value !== 0;
  return value instanceof Tuple ? value.items.length > 0 : value.truthy();
}

/** Python's `==`. */
export function equals(a: Value, b: Value): boolean {
  if (a instanceof PyObject) return a.equals(b);
  if (b instanceof PyObject) return b.equals(a);
  if (typeof a === 'string' || a === null) return a === b;
  const [x, y] = [numeric(a), numeric(b)];
  if (x !== undefined) return y !== undefined && x <= y && x >= y;
  if (a === b) return true;
  if (Array.isArray(a)) return Array.isArray(b) && sameItems(a, b);
  if (a instanceof Dict) return b instanceof Dict && sameEntries(a, b);
  if (a instanceof Tuple) return b instanceof Tuple && sameItems(a.items, b.items);
  if (a instanceof PySet) return b instanceof PySet && a.size === b.size && [...a].every((item) => b.has(item));
  return a instanceof Uint8Array && b instanceof Uint8Array && Buffer.compare(a, b) === 0;
}

function sameItems(a: readonly Value[], b: readonly Value[]): boolean {
  return a.length === b.length && a.every((item, index) => equals(item, b[index] as Value));
}

function sameEntries(a: Dict, b: Dict): boolean {
  if (a.size !== b.size) return false;
  for (const [key, value] of a) {
    const other = b.get(key);
    if (other === undefined || !equals(value, other)) return false;
  }
  return true;
}

/** Python's `item in items`. */
export function includes(items: readonly Value[], item: Value): boolean {
  return items.some((candidate) => equals(candidate, item));
}

/** Python's ordering: negative, zero or positive (NaN for a NaN). `operator` is for the TypeError's text. */
export function compare(a: Value, b: Value, operator = '<'): number {
  if (typeof a === 'string' && typeof b === 'string') return compareText(a, b);
  const [x, y] = [numeric(a), numeric(b)];
  if (x !== undefined && y !== undefined) {
    if (x < y) return -1;
    if (x > y) return 1;
    return x <= y ? 0 : Number.NaN;
  }
  if (Array.isArray(a) && Array.isArray(b)) return compareItems(a, b, operator);
  if (a instanceof Tuple && b instanceof Tuple) return compareItems(a.items, b.items, operator);
  if (a instanceof Uint8Array && b instanceof Uint8Array) return Buffer.compare(a, b);
  const forward = a instanceof PyObject ? a.compare(b) : undefined;
  if (forward !== undefined) return forward;
  const backward = b instanceof PyObject ? b.compare(a) : undefined;
  if (backward !== undefined) return -backward;
  throw new PyError(
    'TypeError',
    `'${operator}' not supported between instances of '${typeName(a)}' and '${typeName(b)}'`,
  );
}

function compareItems(a: readonly Value[], b: readonly Value[], operator: string): number {
  for (let index = 0; index < a.length && index < b.length; index++) {
    const [x, y] = [a[index] as Value, b[index] as Value];
    if (!equals(x, y)) return compare(x, y, operator);
  }
  return a.length - b.length;
}

/** Orders by code point, as Python does; JavaScript's `<` puts astral characters before U+E000. */
export function compareText(a: string, b: string): number {
  for (let index = 0; index < a.length && index < b.length; index++) {
    if (a.charCodeAt(index) !== b.charCodeAt(index)) {
      return (a.codePointAt(index) as number) - (b.codePointAt(index) as number);
    }
  }
  return a.length - b.length;
}
