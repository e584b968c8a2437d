import { isUtf8 } from 'node:buffer';
import * as fs from 'node:fs';
import { inflateRawSync } from 'node:zlib';
import { errorMessage } from '@brine/host';
import { CommandError } from '@brine/plugin';

// Salt needs no `unzip` on the host, and that program takes a password only as an argument. The layout is that of
// PKWARE's APPNOTE.TXT.

export interface ZipEntry {
  readonly name: string;
  /** The Unix type and permissions; 0 when the archive has none. */
  readonly mode: number;
  readonly encrypted: boolean;
  /** The entry's content, checked against its CRC. */
  read(password: string | null): Buffer;
}

type ReadAt = (offset: number, length: number) => Buffer;

const END_RECORD = Buffer.from('PK\x05\x06', 'latin1');
const END_RECORD_BYTES = 22;
const ZIP64_END_BYTES = 56 + 20;
const [DIRECTORY_ENTRY, ZIP64_END] = [0x02014b50, 0x06064b50];
const [STORED, DEFLATED] = [0, 8];
const IN_ZIP64_FIELD = 0xffffffff;
const MAX_MEMBER_BYTES = 2 ** 31 - 1;

export function readZip(path: string): ZipEntry[] {
  const size = fs.statSync(path).size;
  const readAt: ReadAt = (offset, length) => {
    if (offset < 0 || offset + length > size) throw new RangeError('the archive is cut short');
    const bytes = Buffer.allocUnsafe(length);
    const fd = fs.openSync(path, 'r');
    try {
      for (let done = 0, count = 1; done < length; done += count) {
        count = fs.readSync(fd, bytes, done, length - done, offset + done);
        if (count === 0) throw new RangeError('the archive is cut short');
      }
    } finally {
      fs.closeSync(fd);
    }
    return bytes;
  };
  try {
    return [...directoryEntries(readAt, size)];
  } catch (error) {
    throw error instanceof RangeError ? new CommandError(`${path} is not a ZIP file`) : error;
  }
}

/** `shift` is the length of whatever precedes the archive, such as a self-extractor. */
function findDirectory(readAt: ReadAt, size: number): { directory: Buffer; shift: number } {
  const tailLength = Math.min(size, 0xffff + END_RECORD_BYTES + ZIP64_END_BYTES);
  const tail = readAt(size - tailLength, tailLength);
  const at = tail.lastIndexOf(END_RECORD);
  if (at < 0) throw new RangeError('no end record');
  const wide = at - ZIP64_END_BYTES;
  const [end, length, offset] =
    wide >= 0 && tail.readUInt32LE(wide) === ZIP64_END
      ? [wide, Number(tail.readBigUInt64LE(wide + 40)), Number(tail.readBigUInt64LE(wide + 48))]
      : [at, tail.readUInt32LE(at + 12), tail.readUInt32LE(at + 16)];
  const start = size - tailLength + end - length;
  return { directory: readAt(start, length), shift: start - offset };
}

function* directoryEntries(readAt: ReadAt, size: number): Generator<ZipEntry> {
  const { directory, shift } = findDirectory(readAt, size);
  for (let record = directory; record.length > 0; ) {
    if (record.readUInt32LE(0) !== DIRECTORY_ENTRY) throw new RangeError('bad directory entry');
    const nameEnd = 46 + record.readUInt16LE(28);
    const extraEnd = nameEnd + record.readUInt16LE(30);
    const rawName = record.subarray(46, nameEnd);
    const wide = zip64Numbers(record.subarray(nameEnd, extraEnd));
    const [length = 0, packed = 0, offset = 0] = [24, 20, 42]
      .map((at) => record.readUInt32LE(at))
      .map((number) => (number === IN_ZIP64_FIELD ? wide.shift() : number));
    const [flags, method, crc] = [record.readUInt16LE(8), record.readUInt16LE(10), record.readUInt32LE(16)];
    const header: Header = {
      name: rawName.toString(isUtf8(rawName) ? 'utf8' : 'latin1'),
      ...{ length, packed, offset: offset + shift, method, crc },
      checkByte: flags & 1 ? (flags & 8 ? record.readUInt8(13) : crc >>> 24) : undefined,
    };
    const read = (password: string | null): Buffer => readContent(readAt, header, password);
    yield { name: header.name, mode: record.readUInt16LE(40), encrypted: header.checkByte !== undefined, read };
    record = record.subarray(extraEnd + record.readUInt16LE(32));
  }
}

function zip64Numbers(extra: Buffer): number[] {
  for (let at = 0; at + 4 <= extra.length; at += 4 + extra.readUInt16LE(at + 2)) {
    if (extra.readUInt16LE(at) !== 1) continue;
    const length = extra.readUInt16LE(at + 2) >> 3;
    return Array.from({ length }, (_, index) => Number(extra.readBigUInt64LE(at + 4 + index * 8)));
  }
  return [];
}

interface Header extends Readonly<Record<'length' | 'packed' | 'offset' | 'method' | 'crc', number>> {
  readonly name: string;
  /** For an encrypted entry, what the last byte of its preamble must decrypt to. */
  readonly checkByte: number | undefined;
}

const PREAMBLE_BYTES = 12;

function readContent(readAt: ReadAt, header: Header, password: string | null): Buffer {
  const { name, length, method, offset } = header;
  if ((method !== STORED && method !== DEFLATED) || Math.max(length, header.packed) > MAX_MEMBER_BYTES) {
    const limit = 'only stored and deflated files under 2 GiB can be read';
    throw new CommandError(`'${name}' needs the unzip command (use_cmd_unzip): ${limit}`);
  }
  try {
    const local = readAt(offset, 30);
    let data = readAt(offset + 30 + local.readUInt16LE(26) + local.readUInt16LE(28), header.packed);
    if (header.checkByte !== undefined) {
      if (!password) throw new CommandError(`File '${name}' is encrypted, password required for extraction`);
      decrypt(data, password);
      if (data[PREAMBLE_BYTES - 1] !== header.checkByte) throw new CommandError(`Bad password for file '${name}'`);
      data = data.subarray(PREAMBLE_BYTES);
    }
    const content = method === STORED ? data : inflateRawSync(data, { maxOutputLength: length + 1 });
    if (crc32(content) !== header.crc) throw new CommandError(`Bad CRC-32 for file '${name}'`);
    return content;
  } catch (error) {
    throw error instanceof CommandError ? error : new CommandError(`Cannot read '${name}': ${errorMessage(error)}`);
  }
}

let crcTable: Int32Array | undefined;

function crcStep(crc: number, byte: number): number {
  crcTable ??= Int32Array.from({ length: 256 }, (_, index) => {
    let value = index;
    for (let bit = 0; bit < 8; bit++) value = value & 1 ? 0xedb88320 ^ (value >>> 1) : value >>> 1;
    return value;
  });
  return (crcTable[(crc ^ byte) & 0xff] as number) ^ (crc >>> 8);
}

/** `zlib.crc32` came only with Node 20.15. */
function crc32(bytes: Buffer): number {
  let crc = -1;
  for (let index = 0; index < bytes.length; index++) crc = crcStep(crc, bytes[index] as number);
  return ~crc >>> 0;
}

/** The format's traditional cipher, in place. */
function decrypt(data: Buffer, password: string): void {
  let [first, second, third] = [0x12345678, 0x23456789, 0x34567890];
  const absorb = (byte: number): void => {
    first = crcStep(first, byte);
    second = (Math.imul(second + (first & 0xff), 134775813) + 1) | 0;
    third = crcStep(third, second >>> 24);
  };
  for (const byte of Buffer.from(password)) absorb(byte);
  for (let index = 0; index < data.length; index++) {
    const plain = ((data[index] as number) ^ (Math.imul(third | 2, (third | 2) ^ 1) >>> 8)) & 0xff;
    data[index] = plain;
    absorb(plain);
  }
}
