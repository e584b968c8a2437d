import { DateTime } from '../datetime.ts';
import { type Bytes, Dict, Float, int, PyError, PySet, Tuple, type Value } from '../model.ts';
import { asBuffer, textOrBytes } from '../text.ts';
import {
  type Dialect,
  EXT_BIG_INTEGER,
  EXT_CONSTANT,
  EXT_DATETIME,
  EXT_SET,
  EXT_TUPLE,
  MAX_DEPTH,
  MsgpackError,
} from './extensions.ts';

export interface UnpackOptions {
  readonly dialect?: Dialect;
  /** One byte can stand for a whole dict, so size alone does not bound the memory that a message takes. */
  readonly maxItems?: number;
}

const MAX_SHORT_TEXT = 64;
const DEFAULT_MAX_ITEMS = 10_000_000;
/** One of these takes as much memory as twenty numbers do. */
const MAX_DICTS = 1_000_000;

/** Decodes exactly one value. A *str* that is not UTF-8 comes back as bytes, which share the input's memory. */
export function unpack(bytes: Bytes, options: UnpackOptions = {}): Value {
  const unpacker = new Unpacker(asBuffer(bytes), options);
  const value = unpacker.readWhole();
  if (unpacker.offset !== bytes.length) throw new MsgpackError('extra bytes follow the message');
  return value;
}

/** Decodes the first value of a stream. If it is cut short, gives the least number of bytes that could hold it. */
export function unpackFirst(bytes: Bytes, options: UnpackOptions = {}): { value: Value; size: number } | number {
  const unpacker = new Unpacker(asBuffer(bytes), options);
  try {
    return { value: unpacker.readWhole(), size: unpacker.offset };
  } catch (error) {
    if (error instanceof Truncated) return error.needed;
    throw error;
  }
}

class Truncated extends MsgpackError {
  readonly needed: number;
  constructor(needed: number) {
    super('the message is cut short');
    this.needed = needed;
  }
}

class Unpacker {
  offset = 0;
  private readonly buffer: Buffer;
  private readonly dialect: Dialect;
  private itemsLeft: number;
  private dictsLeft = MAX_DICTS;

  constructor(buffer: Buffer, { dialect = 'wire', maxItems = DEFAULT_MAX_ITEMS }: UnpackOptions) {
    this.buffer = buffer;
    this.dialect = dialect;
    this.itemsLeft = maxItems;
  }

  readWhole(): Value {
    try {
      return this.read(0);
    } catch (error) {
      // From the value model, for a key that cannot be one or a date that does not exist.
      throw error instanceof PyError ? new MsgpackError(`the message is malformed: ${error.message}`) : error;
    }
  }

  private read(depth: number): Value {
    if (depth > MAX_DEPTH) throw new MsgpackError(`the message is nested more than ${MAX_DEPTH} deep`);
    if (--this.itemsLeft < 0) throw new MsgpackError('the message holds too many items');
    const marker = this.buffer[this.take(1)] as number;
    if (marker < 0x80) return marker;
    if (marker < 0x90) return this.dict(marker & 0x0f, depth);
    if (marker < 0xa0) return this.list(marker & 0x0f, depth);
    if (marker < 0xc0) return this.text(marker & 0x1f);
    return marker >= 0xe0 ? marker - 0x100 : this.readMarked(marker, depth);
  }

  private readMarked(marker: number, depth: number): Value {
    if (marker === 0xc0) return null;
    if (marker === 0xc1) throw new MsgpackError('0xc1 is not a msgpack type');
    if (marker <= 0xc3) return marker === 0xc3;
    if (marker <= 0xc6) return this.binary(this.unsigned(1 << (marker - 0xc4)));
    if (marker <= 0xc9) return this.extension(this.unsigned(1 << (marker - 0xc7)), depth);
    if (marker === 0xca) return new Float(this.buffer.readFloatBE(this.take(4)));
    if (marker === 0xcb) return new Float(this.buffer.readDoubleBE(this.take(8)));
    if (marker <= 0xce) return this.unsigned(1 << (marker - 0xcc));
    if (marker === 0xcf) return int(this.buffer.readBigUInt64BE(this.take(8)));
    if (marker <= 0xd2) return this.signed(1 << (marker - 0xd0));
    if (marker === 0xd3) return int(this.buffer.readBigInt64BE(this.take(8)));
    if (marker <= 0xd8) return this.extension(1 << (marker - 0xd4), depth);
    if (marker <= 0xdb) return this.text(this.unsigned(1 << (marker - 0xd9)));
    if (marker <= 0xdd) return this.list(this.unsigned(2 << (marker - 0xdc)), depth);
    return this.dict(this.unsigned(2 << (marker - 0xde)), depth);
  }

  /** Claims the next bytes, and gives where they start. */
  private take(size: number): number {
    const start = this.offset;
    if (start + size > this.buffer.length) throw new Truncated(start + size);
    this.offset += size;
    return start;
  }

  private slice(size: number): Buffer {
    return this.buffer.subarray(this.take(size), this.offset);
  }

  private unsigned(width: number): number {
    return this.buffer.readUIntBE(this.take(width), width);
  }

  private signed(width: number): number {
    return this.buffer.readIntBE(this.take(width), width);
  }

  private text(size: number): Value {
    const start = this.take(size);
    const short = size <= MAX_SHORT_TEXT ? shortText(this.buffer, start, this.offset) : undefined;
    return short ?? textOrBytes(this.buffer.subarray(start, this.offset));
  }

  private binary(size: number): Value {
    return this.dialect === 'wire' ? textOrBytes(this.slice(size)) : this.slice(size);
  }

  private list(size: number, depth: number): Value[] {
    const items: Value[] = [];
    for (let index = 0; index < size; index++) items.push(this.read(depth + 1));
    return items;
  }

  private dict(size: number, depth: number): Dict {
    if (--this.dictsLeft < 0) throw new MsgpackError(`the message holds more than ${MAX_DICTS} dictionaries`);
    const dict = new Dict();
    for (let index = 0; index < size; index++) {
      const key = this.read(depth + 1);
      if (key instanceof Dict) throw new MsgpackError('a map is used as a key');
      dict.set(Array.isArray(key) ? new Tuple(key) : key, this.read(depth + 1));
    }
    return dict;
  }

  private extension(size: number, depth: number): Value {
    const type = this.unsigned(1);
    const exact = this.dialect === 'exact';
    if (type === EXT_CONSTANT) return this.embeddedList(size, depth)[1] ?? null;
    if (exact && type === EXT_TUPLE) return new Tuple(this.embeddedList(size, depth));
    if (exact && type === EXT_SET) return new PySet(this.embeddedList(size, depth));
    const data = this.slice(size);
    if (exact && type === EXT_BIG_INTEGER) return parseBigInteger(data.toString());
    return type === EXT_DATETIME ? parseDateTime(data.toString()) : data;
  }

  private embeddedList(size: number, depth: number): Value[] {
    const end = this.offset + size;
    const items = this.read(depth + 1);
    if (!Array.isArray(items) || this.offset !== end) throw new MsgpackError('an extension is malformed');
    return items;
  }
}

const RECENT_SLOTS = 4096;
let recentTexts: string[] | undefined;

/**
 * Undefined unless the bytes are ASCII. Keys and short values recur: finding one again is quicker than making it, and
 * the grains of a whole fleet then share it.
 */
function shortText(buffer: Buffer, start: number, end: number): string | undefined {
  let hash = 0;
  for (let index = start; index < end; index++) {
    const byte = buffer[index] as number;
    if (byte >= 0x80) return undefined;
    hash = (Math.imul(hash, 31) + byte) | 0;
  }
  recentTexts ??= new Array<string>(RECENT_SLOTS).fill('');
  const slot = (hash ^ (hash >>> 12)) & (RECENT_SLOTS - 1);
  const recent = recentTexts[slot] as string;
  let isSame = recent.length === end - start;
  for (let index = start; isSame && index < end; index++) isSame = recent.charCodeAt(index - start) === buffer[index];
  if (!isSame) recentTexts[slot] = buffer.toString('latin1', start, end);
  return recentTexts[slot];
}

function parseBigInteger(text: string): bigint {
  if (!/^-?\d+$/.test(text)) throw new MsgpackError('an integer is malformed');
  return BigInt(text);
}

function parseDateTime(text: string): DateTime {
  const parts = /^(\d{4})(\d\d)(\d\d)T(\d\d):(\d\d):(\d\d)\.(\d{6})$/.exec(text);
  if (!parts) throw new MsgpackError('a date is malformed');
  const [year = 0, month = 0, day = 0, hour = 0, minute = 0, second = 0, microsecond = 0] = parts.slice(1).map(Number);
  return DateTime.fromParts({ year, month, day, hour, minute, second, microsecond });
}
