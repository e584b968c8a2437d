import { ByteQueue } from '@brine/host';
import { pack } from '@brine/values';
import { ProtocolError } from '../connection.ts';

// Salt's `tcp` transport: msgpack maps of `head` and `body`, one after another, with no length before them.

export const FRAME_MARKER = 0x82;
const HEAD = Buffer.from(pack('head'));
const BODY = Buffer.from(pack('body'));
const MAX_HEAD_BYTES = 1024;

export const EMPTY_HEAD = Buffer.of(0x80);

/** Both parts are msgpack. */
export interface Frame {
  readonly head: Buffer;
  readonly body: Buffer;
}

export function encodeFrame(head: Uint8Array, ...body: Uint8Array[]): Buffer {
  return Buffer.concat([Buffer.of(FRAME_MARKER), HEAD, head, BODY, ...body]);
}

/** Packed twice: Salt 3008 reads no other form, and 3006 reads both. */
export function encodePublication(payload: Uint8Array): Buffer {
  const textHeader = Buffer.of(0xdb, 0, 0, 0, 0);
  textHeader.writeUInt32BE(payload.length, 1);
  return encodeFrame(EMPTY_HEAD, textHeader, payload);
}

export function decodePublication(body: Buffer): Buffer {
  const marker = body[0] as number;
  if (marker >= 0xa0 && marker < 0xc0) return body.subarray(1);
  const layout = LAYOUTS[marker - 0xc0];
  return layout?.unit === 'bytes' && layout.fixed === 0 ? body.subarray(1 + layout.width) : body;
}

/** After its marker, a value has a count of `width` bytes, then `fixed` bytes, then that many of `unit`. */
interface Layout {
  readonly width: number;
  readonly fixed: number;
  readonly unit?: 'bytes' | 'items' | 'pairs';
}

const sized = (...sizes: number[]): Layout[] => sizes.map((fixed) => ({ width: 0, fixed }));
const counted = (unit: Layout['unit'], fixed: number, ...widths: number[]): Layout[] =>
  widths.map((width) => ({ width, fixed, unit }));

/** For the markers from 0xc0 to 0xdf. */
const LAYOUTS: readonly (Layout | undefined)[] = [
  ...sized(0), // nil
  undefined,
  ...sized(0, 0), // false, true
  ...counted('bytes', 0, 1, 2, 4), // bin
  ...counted('bytes', 1, 1, 2, 4), // ext
  ...sized(4, 8, 1, 2, 4, 8, 1, 2, 4, 8), // float, uint, int
  ...sized(2, 3, 5, 9, 17), // fixext
  ...counted('bytes', 0, 1, 2, 4), // str
  ...counted('items', 0, 2, 4),
  ...counted('pairs', 0, 2, 4),
];

/**
 * Finds where each frame ends, without decoding it. It resumes where the last chunk ended, so a frame costs time in
 * proportion to its size however it is cut up, and a stranger's frame builds no values.
 */
export class FrameReader {
  private readonly maxBytes: number;
  private readonly input = new ByteQueue();
  /** How much of the frame has been passed, and where each of its keys and values ended. */
  private size = 0;
  private ends: number[] = [];
  /** What the key or value being read still owes. */
  private values = 1;
  private bytes = 0;
  private countBytes = 0;
  private count = 0;
  private layout: Layout | undefined;

  constructor(maxBodyBytes: number) {
    this.maxBytes = maxBodyBytes + MAX_HEAD_BYTES;
  }

  get incompleteBytes(): number {
    return this.input.length;
  }

  *read(chunk: Buffer): Generator<Frame> {
    this.input.push(chunk);
    for (let at = 0; at < chunk.length; ) {
      const step = Math.min(this.bytes, chunk.length - at);
      if (step > 0) this.bytes -= step;
      else this.readByte(chunk[at] as number);
      at += step || 1;
      this.size += step || 1;
      const owed = this.values + this.bytes + this.countBytes;
      if (this.size + owed > this.maxBytes) throw new ProtocolError(`a frame is over the limit of ${this.maxBytes}`);
      if (owed > 0) continue;
      this.values = 1;
      if (this.ends.push(this.size) === 4) yield this.takeFrame();
    }
  }

  private readByte(byte: number): void {
    if (this.size === 0) {
      if (byte !== FRAME_MARKER) throw new ProtocolError('a frame is not a map of head and body');
    } else if (this.countBytes > 0) {
      this.count = this.count * 256 + byte;
      if (--this.countBytes === 0) this.owe(this.layout as Layout, this.count);
    } else {
      this.values--;
      this.readMarker(byte);
    }
  }

  private readMarker(marker: number): void {
    if (marker < 0x80 || marker >= 0xe0) return;
    if (marker < 0x90) this.values += 2 * (marker & 0x0f);
    else if (marker < 0xa0) this.values += marker & 0x0f;
    else if (marker < 0xc0) this.bytes = marker & 0x1f;
    else {
      this.layout = LAYOUTS[marker - 0xc0];
      if (!this.layout) throw new ProtocolError('a frame is not msgpack');
      [this.countBytes, this.count] = [this.layout.width, 0];
      if (this.countBytes === 0) this.owe(this.layout, 0);
    }
  }

  private owe({ fixed, unit }: Layout, count: number): void {
    this.bytes = fixed + (unit === 'bytes' ? count : 0);
    if (unit !== 'bytes') this.values += unit === 'pairs' ? 2 * count : count;
  }

  private takeFrame(): Frame {
    const bytes = this.input.take(this.size);
    const parts = this.ends.map((end, index) => bytes.subarray(this.ends[index - 1] ?? 1, end));
    [this.size, this.ends] = [0, []];
    const field = (key: Buffer) => (parts[0]?.equals(key) ? parts[1] : parts[2]?.equals(key) ? parts[3] : undefined);
    const [head, body] = [field(HEAD), field(BODY)];
    if (!head || !body) throw new ProtocolError('a frame is not a map of head and body');
    if (head.length > MAX_HEAD_BYTES) throw new ProtocolError(`a frame's head is over the limit of ${MAX_HEAD_BYTES}`);
    return { head, body };
  }
}
