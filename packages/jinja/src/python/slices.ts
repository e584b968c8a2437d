import { codePoints, Dict, sequenceItems, Tuple, typeName, type Value } from '@brine/values';
import { Range } from './collections.ts';
import { integerOf, wrongType } from './convert.ts';
import { textLike, textOf } from './markup.ts';
import { valueError } from './object.ts';
import { Undefined } from './undefined.ts';

export function sliceBound(value: Value): number | undefined {
  if (value === null) return undefined;
  return Number(
    integerOf(value) ?? wrongType(value, 'slice indices must be integers or None or have an __index__ method'),
  );
}

/** The positions that `[start:stop:step]` picks from a sequence of this length. */
function positions(length: number, [start = null, stop = null, stride = null]: readonly Value[]): Range {
  const step = sliceBound(stride) ?? 1;
  if (step === 0) throw valueError('slice step cannot be zero');
  const [lowest, highest] = step > 0 ? [0, length] : [-1, length - 1];
  const clamp = (value: Value, fallback: number): number => {
    const bound = sliceBound(value);
    return bound === undefined ? fallback : Math.min(highest, Math.max(lowest, bound < 0 ? bound + length : bound));
  };
  return new Range(clamp(start, step > 0 ? lowest : highest), clamp(stop, step > 0 ? highest : lowest), step);
}

function pick<T>(items: ArrayLike<T>, bounds: readonly Value[]): T[] {
  return positions(items.length, bounds)
    .iterate()
    .map((index) => items[index] as T);
}

export function slice(value: Value, bounds: readonly Value[]): Value {
  const text = textOf(value);
  if (text !== undefined) return textLike(value, pick(codePoints(text), bounds).join(''));
  const items = sequenceItems(value);
  if (items) return value instanceof Tuple ? new Tuple(pick(items, bounds)) : pick(items, bounds);
  if (value instanceof Uint8Array) return Uint8Array.from(pick(value, bounds));
  if (value instanceof Range) {
    const { start, stop, step } = positions(value.length(), bounds);
    return new Range(value.start + start * value.step, value.start + stop * value.step, step * value.step);
  }
  if (value instanceof Undefined) value.fail();
  return wrongType(
    value,
    value instanceof Dict ? "unhashable type: 'slice'" : `'${typeName(value)}' object is not subscriptable`,
  );
}
