import {
  asBuffer,
  codePointLength,
  compare,
  Dict,
  equals,
  includes,
  numeric,
  PySet,
  repr,
  sequenceItems,
  Tuple,
  typeName,
  type Value,
} from '@brine/values';
import { checkListLength } from '../limits.ts';
import { integerOf, wrongType } from './convert.ts';
import { textOf } from './markup.ts';
import { type ArithmeticOperator, type Protocol, protocolOf, TemplateObject, valueError } from './object.ts';
import { Undefined } from './undefined.ts';

function iterableOf(value: Value): Iterable<Value> | undefined {
  if (Array.isArray(value) || value instanceof PySet || value instanceof Uint8Array) return value;
  if (value instanceof Dict) return value.keys();
  return value instanceof Tuple ? value.items : (textOf(value) ?? protocolOf(value)?.iterate?.());
}

export function isIterable(value: Value): boolean {
  return iterableOf(value) !== undefined;
}

/** Python's `iter(value)`. A list is read live, so a loop sees what is appended to it. */
export function iterate(value: Value): Iterable<Value> {
  return iterableOf(value) ?? wrongType(value, `'${typeName(value)}' object is not iterable`);
}

/** Python's `list(value)`: always a new list. */
export function toList(value: Value): Value[] {
  if (Array.isArray(value)) return value.slice();
  const list: Value[] = [];
  for (const item of iterate(value)) checkListLength(list.push(item));
  return list;
}

export function sizeOf(value: Value): number | undefined {
  if (Array.isArray(value) || value instanceof Uint8Array) return value.length;
  if (value instanceof Dict || value instanceof PySet) return value.size;
  if (value instanceof Tuple) return value.items.length;
  const text = textOf(value);
  return text === undefined ? protocolOf(value)?.length?.() : codePointLength(text);
}

/** Python's `len(value)`. */
export function lengthOf(value: Value): number {
  return sizeOf(value) ?? wrongType(value, `object of type '${typeName(value)}' has no len()`);
}

/** Python's `item in container`. */
export function contains(container: Value, item: Value): boolean {
  if (container instanceof Dict) return container.has(item);
  if (container instanceof PySet) return !(item instanceof PySet) && container.has(item);
  const text = textOf(container);
  if (text !== undefined) {
    return text.includes(
      textOf(item) ?? wrongType(item, `'in <string>' requires string as left operand, not ${typeName(item)}`),
    );
  }
  if (container instanceof Uint8Array) return asBuffer(container).includes(asBuffer(bytesOrByte(item)));
  const answer = protocolOf(container)?.contains?.(item);
  if (answer !== undefined) return answer;
  const items =
    iterableOf(container) ?? wrongType(container, `argument of type '${typeName(container)}' is not iterable`);
  for (const candidate of items) if (equals(candidate, item)) return true;
  return false;
}

export function bytesOrByte(value: Value): Uint8Array {
  if (value instanceof Uint8Array) return value;
  const byte = integerOf(value) ?? wrongType(value, `a bytes-like object is required, not '${typeName(value)}'`);
  if (byte < 0 || byte > 255) throw valueError('byte must be in range(0, 256)');
  return Uint8Array.of(Number(byte));
}

/** Exactly `count` items, for `a, b = value`. */
export function unpack(value: Value, count: number): readonly Value[] {
  let items = sequenceItems(value);
  if (!items) {
    const taken: Value[] = [];
    for (const item of iterableOf(value) ?? wrongType(value, `cannot unpack non-iterable ${typeName(value)} object`)) {
      if (taken.push(item) > count) break;
    }
    items = taken;
  }
  if (items.length > count) throw valueError(`too many values to unpack (expected ${count})`);
  if (items.length < count) throw valueError(`not enough values to unpack (expected ${count}, got ${items.length})`);
  return items;
}

/** Python's `sorted`: stable in both directions. */
export function sortValues(
  items: readonly Value[],
  key: (item: Value) => Value = (item) => item,
  reverse = false,
): Value[] {
  const keyed = items.map((item) => ({ item, key: key(item) }));
  if (reverse) keyed.reverse();
  keyed.sort((a, b) => (isOrdered('<', a.key, b.key) ? -1 : 1));
  if (reverse) keyed.reverse();
  return keyed.map(({ item }) => item);
}

export type OrderOperator = '<' | '<=' | '>' | '>=';

/** `a < b` and its kin. Sets are ordered by inclusion. */
export function isOrdered(operator: OrderOperator, a: Value, b: Value): boolean {
  const order = isSetLike(a) && isSetLike(b) ? inclusionOrder(a, b) : compare(a, b, operator);
  if (operator === '<') return order < 0;
  if (operator === '>') return order > 0;
  return operator === '<=' ? order <= 0 : order >= 0;
}

function isSetLike(value: Value): boolean {
  return value instanceof PySet || (value instanceof DictView && value.part !== 'values');
}

function inclusionOrder(a: Value, b: Value): number {
  const order = lengthOf(a) - lengthOf(b);
  const [small, large] = order < 0 ? [a, b] : [b, a];
  return toList(small).every((item) => contains(large, item)) ? order : Number.NaN;
}

export function difference(a: Value, b: Value): PySet {
  const result = new PySet(iterate(a));
  for (const item of iterate(b)) result.delete(item);
  return result;
}

/** What `keys()`, `values()` and `items()` give: a live view, not a list. */
export class DictView extends TemplateObject implements Protocol {
  readonly typeName: string;
  readonly part: 'keys' | 'values' | 'items';
  private readonly dict: Dict;

  constructor(dict: Dict, part: DictView['part']) {
    super();
    this.typeName = `${dict.ordered ? 'o' : ''}dict_${part}`;
    this.dict = dict;
    this.part = part;
  }

  /** Values are read as they are reached, so a loop sees those that it has replaced. */
  *iterate(): Iterable<Value> {
    for (const key of this.dict.keys()) {
      const value = this.part === 'keys' ? key : this.dict.get(key);
      if (value !== undefined) yield this.part === 'items' ? new Tuple([key, value]) : value;
    }
  }
  length(): number {
    return this.dict.size;
  }
  contains(item: Value): boolean {
    return this.part === 'keys' ? this.dict.has(item) : includes(toList(this), item);
  }
  operate(operator: ArithmeticOperator, other: Value, reflected: boolean): Value | undefined {
    if (operator !== '-' || !isSetLike(this)) return undefined;
    return reflected ? difference(other, this) : difference(this, other);
  }
  override repr(): string {
    return `${this.typeName}(${repr(toList(this))})`;
  }
  override truthy(): boolean {
    return this.dict.size > 0;
  }
  override equals(other: Value): boolean {
    return isSetLike(this) && isSetLike(other) ? inclusionOrder(this, other) === 0 : super.equals(other);
  }
}

export class Range extends TemplateObject implements Protocol {
  readonly typeName = 'range';
  readonly start: number;
  readonly stop: number;
  readonly step: number;

  constructor(start: number, stop: number, step: number) {
    super();
    this.start = start;
    this.stop = stop;
    this.step = step;
  }

  length(): number {
    return Math.max(0, Math.ceil((this.stop - this.start) / this.step));
  }
  iterate(): number[] {
    const items: number[] = [];
    for (let left = this.length(), item = this.start; left > 0; left--, item += this.step) items.push(item);
    return items;
  }
  contains(item: Value): boolean {
    const index = (Number(numeric(item)) - this.start) / this.step;
    return Number.isInteger(index) && index >= 0 && index < this.length();
  }
  item(key: Value): Value | undefined {
    const index = Number(integerOf(key));
    const item = this.start + (index < 0 ? index + this.length() : index) * this.step;
    return this.contains(item) ? item : undefined;
  }
  override repr(): string {
    return `range(${this.start}, ${this.stop}${this.step === 1 ? '' : `, ${this.step}`})`;
  }
  override truthy(): boolean {
    return this.length() > 0;
  }
  override equals(other: Value): boolean {
    return other instanceof Range ? equals(this.iterate(), other.iterate()) : super.equals(other);
  }
}

/** One group from the `groupby` filter: a pair whose members also have names. */
export class Group extends Tuple {}

/** What `dict.update` and `dict()` accept: a mapping, or pairs. */
function updateDict(dict: Dict, source: Value): Dict {
  if (source instanceof Dict) return dict.update(source);
  for (const [index, element] of toList(source).entries()) {
    if (!isIterable(element))
      wrongType(element, `cannot convert dictionary update sequence element #${index} to a sequence`);
    const pair = toList(element);
    if (pair.length !== 2)
      throw valueError(`dictionary update sequence element #${index} has length ${pair.length}; 2 is required`);
    dict.set(pair[0] as Value, pair[1] as Value);
  }
  return dict;
}

/** Python's `dict(*args, **kwargs)`. */
export function buildDict(args: readonly Value[], kwargs: Dict): Dict {
  const [source = [], surplus] = args;
  if (surplus !== undefined) wrongType(surplus, `dict expected at most 1 argument, got ${args.length}`);
  if (source instanceof Undefined) source.fail();
  return updateDict(new Dict(), source).update(kwargs);
}
