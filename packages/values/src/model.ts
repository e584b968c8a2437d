/**
 * Python's data, as Salt sees it. A bare `number` is always an integer that a double holds exactly;
 * larger integers are `bigint`, and every float is a `Float`, so that `1.0` never turns into `1`.
 */
export type Value = null | boolean | Int | Float | string | Bytes | Value[] | Tuple | Dict | PySet | PyObject;
export type Int = number | bigint;
export type Bytes = Uint8Array;

export class Float {
  readonly value: number;
  constructor(value: number) {
    this.value = value;
  }
}

export class Tuple {
  readonly items: readonly Value[];
  constructor(items: readonly Value[]) {
    this.items = items;
  }
}

/** Any other kind of value: dates, and the objects that only templates see. */
export abstract class PyObject {
  abstract readonly typeName: string;
  abstract repr(): string;
  str(): string {
    return this.repr();
  }
  truthy(): boolean {
    return true;
  }
  equals(other: Value): boolean {
    return this === other;
  }
  /** Negative, zero or positive; undefined when the two have no order. */
  compare(_other: Value): number | undefined {
    return undefined;
  }
  /** The plain value that stands for this one as a dict key and when serialized, if there is one. */
  plain(): Value | undefined {
    return undefined;
  }
}

/** An exception that users see under its Python name, such as `TypeError`. */
export class PyError extends Error {
  readonly kind: string;
  constructor(kind: string, message: string) {
    super(message);
    this.kind = kind;
  }
}

type HashKey = string | number | bigint | null | PyObject;

// No decoded text holds this lone surrogate, so composite keys cannot collide with strings.
const COMPOSITE = '\ud800';

function hashKey(key: Value): HashKey {
  if (typeof key === 'boolean') return key ? 1 : 0;
  if (typeof key !== 'object' || key === null) return key;
  if (key instanceof Float) return Number.isInteger(key.value) ? int(BigInt(key.value)) : key.value;
  if (key instanceof Uint8Array) return `${COMPOSITE}b${Buffer.from(key).toString('latin1')}`;
  if (key instanceof Tuple) return `${COMPOSITE}t${JSON.stringify(key.items.map(hashText))}`;
  if (key instanceof PyObject) {
    const plain = key.plain();
    return plain === undefined ? `${COMPOSITE}o${key.repr()}` : hashKey(plain);
  }
  throw new PyError('TypeError', `unhashable type: '${typeName(key)}'`);
}

function hashText(key: Value): string {
  const hash = hashKey(key);
  return typeof hash === 'string' ? `s${hash}` : `n${hash}`;
}

/** A Python dict: ordered, with any hashable key. `get` gives undefined for a missing key. */
export class Dict implements Iterable<[Value, Value]> {
  // Only declared: V8 sets fields up faster in a constructor, and nothing is made more often than a dict.
  declare private readonly table: Map<HashKey, Value>;
  /** Keys that differ from their hash, such as `True`. Most dicts have none. */
  declare private originals: Map<HashKey, Value> | undefined;
  /** Whether Salt would hold an `OrderedDict` here, as it does for SLS data. `| yaml` sorts all other dicts. */
  declare ordered: boolean;

  constructor(entries?: Iterable<readonly [Value, Value]>) {
    this.table = new Map();
    this.originals = undefined;
    this.ordered = false;
    if (entries) this.update(entries);
  }

  get size(): number {
    return this.table.size;
  }

  get(key: Value): Value | undefined {
    return this.table.get(typeof key === 'string' ? key : hashKey(key));
  }

  has(key: Value): boolean {
    return this.table.has(typeof key === 'string' ? key : hashKey(key));
  }

  set(key: Value, value: Value): this {
    const hash = typeof key === 'string' ? key : hashKey(key);
    if (typeof key !== 'string' && hash !== key && !this.table.has(hash)) {
      this.originals ??= new Map();
      this.originals.set(hash, key);
    }
    this.table.set(hash, value);
    return this;
  }

  delete(key: Value): boolean {
    const hash = hashKey(key);
    this.originals?.delete(hash);
    return this.table.delete(hash);
  }

  /** Removes a key and gives what it held. */
  pop(key: Value): Value | undefined {
    const value = this.get(key);
    this.delete(key);
    return value;
  }

  clear(): void {
    this.table.clear();
    this.originals = undefined;
  }

  /** Python's shallow `dict.update`. */
  update(entries: Iterable<readonly [Value, Value]>): this {
    if (entries instanceof Dict) entries.each((value, key) => this.set(key, value));
    else for (const entry of entries) this.set(entry[0], entry[1]);
    return this;
  }

  /** As `for...of`, without a pair for each entry: for the walks that every value goes through. */
  each(visit: (value: Value, key: Value) => unknown): void {
    if (this.originals) for (const [key, value] of this) visit(value, key);
    else this.table.forEach(visit);
  }

  copy(): Dict {
    const copy = new Dict(this);
    copy.ordered = this.ordered;
    return copy;
  }

  firstKey(): Value | undefined {
    return this.originals ? this.keys()[0] : this.table.keys().next().value;
  }

  keys(): Value[] {
    const hashes = [...this.table.keys()];
    const originals = this.originals;
    return originals ? hashes.map((hash) => originals.get(hash) ?? hash) : hashes;
  }

  values(): Value[] {
    return [...this.table.values()];
  }

  [Symbol.iterator](): Iterator<[Value, Value]> {
    if (!this.originals) return this.table.entries();
    const values = this.values();
    return this.keys()
      .map((key, index): [Value, Value] => [key, values[index] as Value])
      .values();
  }
}

/** A Python set. It iterates in insertion order, where Python's order is arbitrary. */
export class PySet implements Iterable<Value> {
  private readonly members = new Dict();

  constructor(items: Iterable<Value> = []) {
    for (const item of items) this.add(item);
  }

  get size(): number {
    return this.members.size;
  }

  has(item: Value): boolean {
    return this.members.has(item);
  }

  add(item: Value): void {
    this.members.set(item, null);
  }

  delete(item: Value): boolean {
    return this.members.delete(item);
  }

  [Symbol.iterator](): Iterator<Value> {
    return this.members.keys().values();
  }
}

/** The one representation of an integer: a `number` whenever that is exact. */
export function int(value: bigint): Int {
  return value >= Number.MIN_SAFE_INTEGER && value <= Number.MAX_SAFE_INTEGER ? Number(value) : value;
}

export function isInt(value: Value | undefined): value is Int {
  return typeof value === 'number' || typeof value === 'bigint';
}

/** The magnitude of an int, float or bool; undefined for anything else. */
export function numeric(value: Value | undefined): number | bigint | undefined {
  if (isInt(value)) return value;
  if (typeof value === 'boolean') return value ? 1 : 0;
  return value instanceof Float ? value.value : undefined;
}

/** The members of a list or tuple; undefined for anything else. */
export function sequenceItems(value: Value | undefined): readonly Value[] | undefined {
  if (Array.isArray(value)) return value;
  return value instanceof Tuple ? value.items : undefined;
}

export function typeName(value: Value): string {
  if (value === null) return 'NoneType';
  if (typeof value === 'boolean') return 'bool';
  if (typeof value === 'string') return 'str';
  if (isInt(value)) return 'int';
  if (Array.isArray(value)) return 'list';
  if (value instanceof Dict) return 'dict';
  if (value instanceof Float) return 'float';
  if (value instanceof Tuple) return 'tuple';
  if (value instanceof PySet) return 'set';
  return value instanceof PyObject ? value.typeName : 'bytes';
}
