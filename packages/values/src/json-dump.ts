import { compare } from './compare.ts';
import { Dict, Float, PyError, PyObject, sequenceItems, typeName, type Value } from './model.ts';
import { reprFloat } from './repr.ts';
import { WalkBudget } from './walk-budget.ts';

/** The arguments of Python's `json.dumps`, with its defaults. */
export interface JsonOptions {
  /** Spaces, or text, for each level. Without it everything is on one line. */
  readonly indent?: number | string | null | undefined;
  readonly sortKeys?: boolean | undefined;
  /** True unless set. Salt's own `salt.utils.json.dumps` turns it off. */
  readonly ensureAscii?: boolean | undefined;
  /** What follows an item, and what follows a key. */
  readonly separators?: readonly [string, string] | undefined;
  readonly allowNan?: boolean | undefined;
  /** Leave out keys that JSON cannot spell, instead of failing. */
  readonly skipKeys?: boolean | undefined;
  /** Stands in for a value that JSON lacks: bytes, a set or a date. */
  readonly default?: ((value: Value) => Value) | undefined;
}

/** Python's `json.dumps`, byte for byte. Throws PyError where Python raises. */
export function dumpJson(value: Value, options: JsonOptions = {}): string {
  const { indent } = options;
  const step = typeof indent === 'number' ? ' '.repeat(Math.max(0, indent)) : (indent ?? undefined);
  return new JsonWriter(options, step).write(value, step === undefined ? '' : '\n');
}

// biome-ignore lint/suspicious/noControlCharactersInRegex: these are the characters that JSON escapes
const NEEDS_ESCAPE = /["\\\x00-\x1f]/g;
const NEEDS_ASCII_ESCAPE = /["\\]|[^ -~]/g;

function escapeUnit(char: string): string {
  if (char < '\x7f') return JSON.stringify(char).slice(1, -1);
  return `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

class JsonWriter {
  private readonly options: JsonOptions;
  private readonly step: string;
  private readonly separators: readonly [string, string];
  private readonly escapes: RegExp;
  private readonly ancestors: Value[] = [];
  private readonly budget = new WalkBudget();

  constructor(options: JsonOptions, step: string | undefined) {
    this.options = options;
    this.step = step ?? '';
    this.separators = options.separators ?? [step === undefined ? ', ' : ',', ': '];
    this.escapes = options.ensureAscii === false ? NEEDS_ESCAPE : NEEDS_ASCII_ESCAPE;
  }

  /** `margin` is the line break and indent that precede this value's closing bracket. */
  write(value: Value, margin: string): string {
    if (typeof value === 'string') return this.quote(value);
    const literal = this.literal(value);
    if (literal !== undefined) return literal;
    if (this.ancestors.includes(value)) throw new PyError('ValueError', 'Circular reference detected');
    this.budget.spend();
    this.ancestors.push(value);
    const text = this.compound(value, margin);
    this.ancestors.pop();
    return text;
  }

  private quote(text: string): string {
    return `"${text.replace(this.escapes, escapeUnit)}"`;
  }

  private literal(value: Value): string | undefined {
    if (value === null || typeof value !== 'object') return String(value);
    if (!(value instanceof Float)) return undefined;
    if (Number.isFinite(value.value)) return reprFloat(value.value);
    if (this.options.allowNan !== false) return String(value.value);
    throw new PyError('ValueError', 'Out of range float values are not JSON compliant');
  }

  private compound(value: Value, margin: string): string {
    const inner = margin + this.step;
    const members =
      value instanceof Dict ? this.entries(value, inner) : sequenceItems(value)?.map((item) => this.write(item, inner));
    if (!members) return this.write(this.standIn(value), margin);
    const brackets = value instanceof Dict ? '{}' : '[]';
    if (members.length === 0) return brackets;
    return brackets[0] + inner + members.join(this.separators[0] + inner) + margin + brackets[1];
  }

  private standIn(value: Value): Value {
    if (this.options.default) return this.options.default(value);
    const plain = value instanceof PyObject ? value.plain() : undefined;
    if (plain !== undefined) return plain;
    throw new PyError('TypeError', `Object of type ${typeName(value)} is not JSON serializable`);
  }

  private entries(dict: Dict, margin: string): string[] {
    const entries = this.options.sortKeys ? [...dict].sort(([left], [right]) => compare(left, right)) : dict;
    const members: string[] = [];
    for (const [key, item] of entries) {
      const name = typeof key === 'string' ? key : this.literal(key);
      if (name !== undefined) members.push(this.quote(name) + this.separators[1] + this.write(item, margin));
      else if (!this.options.skipKeys) {
        throw new PyError('TypeError', `keys must be str, int, float, bool or None, not ${typeName(key)}`);
      }
    }
    return members;
  }
}
