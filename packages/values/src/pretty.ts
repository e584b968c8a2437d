import { compare, compareText } from './compare.ts';
import { codePointLength } from './format-text.ts';
import { splitLines } from './lines.ts';
import { Dict, PyError, PySet, Tuple, typeName, type Value } from './model.ts';
import { repr } from './repr.ts';

export interface PrettyOptions {
  /** Spaces for each level. Default: 1. */
  readonly indent?: number;
  /** Default: 80. */
  readonly width?: number;
}

/** Where a value starts, how many closing characters follow it, and whether it is the outermost one. */
interface Place {
  readonly column: number;
  readonly trailing: number;
  readonly outermost?: boolean;
}

/** Python's `pprint.pformat`. */
export function prettyRepr(value: Value, { indent = 1, width = 80 }: PrettyOptions = {}): string {
  return new PrettyPrinter(indent, width).format(withSortedKeys(value), { column: 0, trailing: 0, outermost: true });
}

/** Values of types that have no common order are ordered by the names of their types. */
function compareAnything(a: Value, b: Value): number {
  try {
    return compare(a, b);
  } catch (error) {
    if (!(error instanceof PyError)) throw error;
    return compareText(typeName(a), typeName(b));
  }
}

function withSortedKeys(value: Value): Value {
  if (Array.isArray(value)) return value.map(withSortedKeys);
  if (value instanceof Tuple) return new Tuple(value.items.map(withSortedKeys));
  if (!(value instanceof Dict)) return value;
  const entries = [...value].sort(([a], [b]) => compareAnything(a, b));
  return new Dict(entries.map(([key, item]) => [key, withSortedKeys(item)]));
}

class PrettyPrinter {
  private readonly indent: number;
  private readonly width: number;

  constructor(indent: number, width: number) {
    this.indent = indent;
    this.width = width;
  }

  format(value: Value, place: Place): string {
    const flat = repr(value);
    if (codePointLength(flat) <= this.width - place.column - place.trailing) return flat;
    if (value instanceof Dict) {
      const rows = [...value].map(([key, item]): [string, Value] => [`${repr(key)}: `, item]);
      return this.block('{', rows, '}', place);
    }
    const unlabelled = (items: readonly Value[]) => items.map((item): [string, Value] => ['', item]);
    if (Array.isArray(value)) return this.block('[', unlabelled(value), ']', place);
    if (value instanceof Tuple)
      return this.block('(', unlabelled(value.items), value.items.length === 1 ? ',)' : ')', place);
    if (value instanceof PySet && value.size > 0) {
      return this.block('{', unlabelled([...value].sort(compareAnything)), '}', place);
    }
    if (typeof value === 'string' && value !== '') return this.text(value, place);
    return value instanceof Uint8Array && value.length > 4 ? this.bytes(value, place) : flat;
  }

  private block(open: string, rows: [label: string, item: Value][], close: string, place: Place): string {
    const column = place.column + this.indent;
    const lines = rows.map(([label, item], index) => {
      const trailing = index === rows.length - 1 ? place.trailing + close.length : 1;
      return label + this.format(item, { column: column + codePointLength(label), trailing });
    });
    return open.padEnd(this.indent) + lines.join(`,\n${' '.repeat(column)}`) + close;
  }

  /** A long string becomes adjacent literals, cut at line ends and then between words. */
  private text(text: string, place: Place): string {
    const { column, trailing } = insideParentheses(place);
    const lines = splitLines(text, true);
    const literals = lines.flatMap((line, index) => {
      const words = line.match(/\S+\s*|\s+/g) ?? [];
      return this.pack(words, repr, column, index === lines.length - 1 ? trailing : 0);
    });
    return literals.length === 1 ? repr(text) : joinLiterals(literals, place);
  }

  private bytes(bytes: Uint8Array, place: Place): string {
    const { column, trailing } = insideParentheses(place);
    const groups =
      Buffer.from(bytes)
        .toString('latin1')
        .match(/.{1,4}/gs) ?? [];
    const show = (text: string): string => repr(Buffer.from(text, 'latin1'));
    // Python leaves room for what follows only when the last group is short.
    return joinLiterals(this.pack(groups, show, column, bytes.length % 4 === 0 ? 0 : trailing), place);
  }

  private pack(parts: string[], show: (text: string) => string, column: number, trailing: number): string[] {
    const literals: string[] = [];
    let current = '';
    for (const [index, part] of parts.entries()) {
      const room = this.width - column - (index === parts.length - 1 ? trailing : 0);
      if (current !== '' && codePointLength(show(current + part)) > room) {
        literals.push(show(current));
        current = '';
      }
      current += part;
    }
    return [...literals, show(current)];
  }
}

function insideParentheses(place: Place): Place {
  return place.outermost ? { column: place.column + 1, trailing: place.trailing + 1 } : place;
}

function joinLiterals(literals: string[], place: Place): string {
  const text = literals.join(`\n${' '.repeat(insideParentheses(place).column)}`);
  return place.outermost ? `(${text})` : text;
}
