import { DateTime } from '../datetime.ts';
import { Dict, Float, PyObject, PySet, Tuple, type Value } from '../model.ts';
import {
  type Dialect,
  EXT_BIG_INTEGER,
  EXT_DATETIME,
  EXT_SET,
  EXT_TUPLE,
  MAX_DEPTH,
  MsgpackError,
} from './extensions.ts';

/** Encodes a value in the shortest form, as Python's msgpack does. */
export function pack(value: Value, dialect: Dialect = 'wire'): Buffer {
  const packer = new Packer(dialect);
  packer.write(value, 0);
  return packer.finish();
}

const MAX_PACKED_BYTES = 512 * 1024 * 1024;
const FIXED_EXTENSIONS = [1, 2, 4, 8, 16];

class Packer {
  private buffer = Buffer.allocUnsafe(512);
  private length = 0;
  private readonly dialect: Dialect;

  constructor(dialect: Dialect) {
    this.dialect = dialect;
  }

  finish(): Buffer {
    return this.buffer.subarray(0, this.length);
  }

  write(value: Value, depth: number): void {
    if (depth > MAX_DEPTH) throw new MsgpackError(`data is nested more than ${MAX_DEPTH} deep, or contains itself`);
    if (typeof value === 'string') this.text(value);
    else if (typeof value === 'number') this.number(value);
    else if (typeof value === 'boolean') this.byte(value ? 0xc3 : 0xc2);
    else if (value === null) this.byte(0xc0);
    else if (typeof value === 'bigint') this.bigInteger(value);
    else if (value instanceof Dict) this.dict(value, depth);
    else if (Array.isArray(value)) this.list(value, depth);
    else if (value instanceof Uint8Array) this.bytes(value);
    else if (value instanceof Float) this.float(value.value);
    else if (value instanceof Tuple) this.collection(EXT_TUPLE, value.items, depth);
    else if (value instanceof PySet) this.collection(EXT_SET, [...value], depth);
    else if (value instanceof DateTime) this.extension(EXT_DATETIME, Buffer.from(value.strftime('%Y%m%dT%H:%M:%S.%f')));
    else if (value instanceof PyObject) this.write(value.plain() ?? value.str(), depth + 1);
    else throw new MsgpackError(`cannot encode ${String(value)}`);
  }

  private reserve(size: number): void {
    if (this.length + size <= this.buffer.length) return;
    if (this.length + size > MAX_PACKED_BYTES) throw new MsgpackError(`data is over ${MAX_PACKED_BYTES} bytes long`);
    const larger = Buffer.allocUnsafe(Math.max(this.buffer.length * 2, this.length + size + 256));
    this.buffer.copy(larger, 0, 0, this.length);
    this.buffer = larger;
  }

  private byte(byte: number): void {
    this.reserve(1);
    this.buffer[this.length++] = byte;
  }

  private unsigned(marker: number, value: number, width: number): void {
    this.reserve(1 + width);
    this.buffer[this.length] = marker;
    this.length = this.buffer.writeUIntBE(value, this.length + 1, width);
  }

  private raw(bytes: Uint8Array): void {
    this.reserve(bytes.length);
    this.buffer.set(bytes, this.length);
    this.length += bytes.length;
  }

  /** A length after `marker16`, or after the next marker when it needs 32 bits. */
  private longSize(marker16: number, size: number): void {
    if (size < 0x10000) this.unsigned(marker16, size, 2);
    else this.unsigned(marker16 + 1, size, 4);
  }

  private textHeader(size: number): void {
    if (size < 32) this.byte(0xa0 | size);
    else if (size < 0x100 && this.dialect !== 'wire') this.unsigned(0xd9, size, 1);
    else this.longSize(0xda, size);
  }

  private text(text: string): void {
    if (text.length < 32 && this.shortAscii(text)) return;
    const size = Buffer.byteLength(text);
    this.textHeader(size);
    this.reserve(size);
    this.length += this.buffer.write(text, this.length);
  }

  /** Calling into the runtime costs more than copying a short key. False, with nothing written, if it is not ASCII. */
  private shortAscii(text: string): boolean {
    this.reserve(1 + text.length);
    const { buffer, length: start } = this;
    for (let index = 0; index < text.length; index++) {
      const code = text.charCodeAt(index);
      if (code >= 0x80) return false;
      buffer[start + 1 + index] = code;
    }
    buffer[start] = 0xa0 | text.length;
    this.length += 1 + text.length;
    return true;
  }

  private bytes(bytes: Uint8Array): void {
    if (this.dialect === 'wire') this.textHeader(bytes.length);
    else if (bytes.length < 0x100) this.unsigned(0xc4, bytes.length, 1);
    else this.longSize(0xc5, bytes.length);
    this.raw(bytes);
  }

  private number(value: number): void {
    if (!Number.isInteger(value)) this.float(value);
    else if (value >= -32 && value < 0x80) this.byte(value & 0xff);
    else if (value < -0x80000000 || value > 0xffffffff) this.bigInteger(BigInt(value));
    else if (value > 0xff) this.longSize(0xcd, value);
    else if (value > 0) this.unsigned(0xcc, value, 1);
    else if (value >= -0x80) this.unsigned(0xd0, value & 0xff, 1);
    else if (value >= -0x8000) this.unsigned(0xd1, value & 0xffff, 2);
    else this.unsigned(0xd2, value >>> 0, 4);
  }

  private bigInteger(value: bigint): void {
    if (value >= -(2n ** 63n) && value < 2n ** 64n) {
      this.byte(value < 0n ? 0xd3 : 0xcf);
      this.reserve(8);
      this.length = this.buffer.writeBigUInt64BE(BigInt.asUintN(64, value), this.length);
    } else if (this.dialect === 'exact') this.extension(EXT_BIG_INTEGER, Buffer.from(String(value)));
    else this.text(String(value));
  }

  private float(value: number): void {
    this.byte(0xcb);
    this.reserve(8);
    this.length = this.buffer.writeDoubleBE(value, this.length);
  }

  private list(items: readonly Value[], depth: number): void {
    if (items.length < 16) this.byte(0x90 | items.length);
    else this.longSize(0xdc, items.length);
    for (const item of items) this.write(item, depth + 1);
  }

  private dict(dict: Dict, depth: number): void {
    if (dict.size < 16) this.byte(0x80 | dict.size);
    else this.longSize(0xde, dict.size);
    dict.each((item, key) => {
      this.write(key, depth + 1);
      this.write(item, depth + 1);
    });
  }

  private collection(type: number, items: readonly Value[], depth: number): void {
    if (this.dialect !== 'exact') {
      this.list(items, depth);
      return;
    }
    const inner = new Packer(this.dialect);
    inner.list(items, depth);
    this.extension(type, inner.finish());
  }

  private extension(type: number, data: Uint8Array): void {
    const fixed = FIXED_EXTENSIONS.indexOf(data.length);
    if (fixed >= 0) this.byte(0xd4 + fixed);
    else if (data.length < 0x100) this.unsigned(0xc7, data.length, 1);
    else this.longSize(0xc8, data.length);
    this.byte(type);
    this.raw(data);
  }
}
