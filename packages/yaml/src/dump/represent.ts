import {
  asBuffer,
  compare,
  DateTime,
  Dict,
  Float,
  PyError,
  PyObject,
  PySet,
  reprFloat,
  sequenceItems,
  Tuple,
  type Value,
} from '@brine/values';
import { Timestamp } from '../timestamp.ts';
import type { ScalarStyle, YamlOptions } from './options.ts';

interface Typed {
  /** The name of a standard tag, such as `int` or `map`. */
  readonly type: string;
  /** Set once the value is met a second time. */
  anchor?: string;
}

export interface Scalar extends Typed {
  readonly text: string;
  readonly style?: ScalarStyle | undefined;
}

export interface Collection extends Typed {
  /** Unless the type is `seq`, keys and values alternate. */
  readonly children: Item[];
  flow: boolean;
}

export type Item = Scalar | Collection;

/** How a value is spelt, before any quoting; undefined for a collection. */
export function scalarOf(value: Value): Scalar | undefined {
  if (typeof value === 'string') return { type: 'str', text: value };
  if (value === null) return { type: 'null', text: 'null' };
  if (typeof value !== 'object') return { type: typeof value === 'boolean' ? 'bool' : 'int', text: String(value) };
  if (value instanceof Float) return { type: 'float', text: floatText(value.value) };
  if (isTimestamp(value)) return { type: 'timestamp', text: value.str() };
  if (!(value instanceof Uint8Array)) return undefined;
  const lines = asBuffer(value)
    .toString('base64')
    .replace(/.{1,76}/g, '$&\n');
  return { type: 'binary', text: lines, style: '|' };
}

function isTimestamp(value: Value): value is DateTime | Timestamp {
  return value instanceof DateTime || value instanceof Timestamp;
}

function floatText(value: number): string {
  const text = reprFloat(value);
  // YAML 1.1 takes `1e+16` for text: a float needs its point.
  return Number.isFinite(value) ? text.replace(/^(-?\d+)e/, '$1.0e') : text.replace(/inf|nan/, '.$&');
}

/** The value that an object such as Jinja's Markup stands for. */
export function plainOf(value: Value): Value {
  return value instanceof PyObject && !isTimestamp(value) ? (value.plain() ?? value) : value;
}

function sortedIfPossible(entries: [Value, Value][]): [Value, Value][] {
  try {
    return [...entries].sort(([left], [right]) => compare(left, right));
  } catch (error) {
    if (error instanceof PyError) return entries;
    throw error;
  }
}

/** Turns values into items: decides types, the order of keys, brackets or indentation, and anchors. */
export class Representer {
  private readonly options: YamlOptions;
  private readonly known = new Map<Value, Item>();
  private anchorCount = 0;

  constructor(options: YamlOptions) {
    this.options = options;
  }

  represent(given: Value): Item {
    const value = plainOf(given);
    const known = typeof value === 'object' ? this.known.get(value) : undefined;
    if (known) {
      known.anchor ??= `id${String(++this.anchorCount).padStart(3, '0')}`;
      return known;
    }
    const scalar = scalarOf(value);
    if (scalar?.type === 'timestamp' && this.options.anchors !== false) this.known.set(value, scalar);
    if (scalar) return scalar;
    // Salt's dumper writes this for any object that it does not know.
    return value instanceof PyObject ? { type: 'null', text: 'NULL' } : this.collection(value);
  }

  private collection(value: Value): Collection {
    const { defaultFlowStyle, defaultStyle, anchors } = this.options;
    const type = value instanceof Dict ? 'map' : value instanceof PySet ? 'set' : 'seq';
    const item: Collection = { type, children: [], flow: false };
    this.known.set(value, item);
    for (const member of this.members(value)) item.children.push(this.represent(member));
    // Even without anchors, a collection that holds itself needs one.
    if (anchors === false || (value instanceof Tuple && value.items.length === 0)) this.known.delete(value);
    item.flow = defaultFlowStyle ?? item.children.every((child) => 'text' in child && !child.style && !defaultStyle);
    return item;
  }

  private members(value: Value): readonly Value[] {
    if (!(value instanceof Dict || value instanceof PySet)) return sequenceItems(value) ?? [];
    const entries = value instanceof Dict ? [...value] : [...value].map((key): [Value, Value] => [key, null]);
    const { sortKeys, sortOrderedDicts } = this.options;
    const keepOrder = sortKeys === false || (value instanceof Dict && value.ordered && !sortOrderedDicts);
    const members: Value[] = [];
    for (const [key, item] of keepOrder ? entries : sortedIfPossible(entries)) members.push(key, item);
    return members;
  }
}
