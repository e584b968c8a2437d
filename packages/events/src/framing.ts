import { ByteQueue, PREFIX_BYTES, uniqueTimestamp } from '@brine/host';
import { Dict, pack, toBytes, unpack, unpackFirst, type Value } from '@brine/values';

export interface SaltEvent {
  readonly tag: string;
  readonly data: Dict;
}

export const MAX_EVENT_BYTES = 256 * 1024 * 1024;

const TAG_END = '\n\n';
const NEWLINE = 0x0a;
const FRAME_LIMITS = { dialect: 'event', maxItems: 1000 } as const;

/** An event as it travels: its tag, an empty line, then its data with the time added. */
export function encodeBody({ tag, data }: SaltEvent): Buffer {
  const stamped = data.copy().set('_stamp', `${uniqueTimestamp()}+00:00`);
  return Buffer.concat([Buffer.from(tag + TAG_END), pack(stamped, 'event')]);
}

export function tagOfBody(body: Buffer): string {
  return body.toString('utf8', 0, Math.max(0, tagEnd(body)));
}

/** As `indexOf`, which takes longer to call than a tag takes to read. */
function tagEnd(body: Buffer): number {
  for (let index = 1; index < body.length; index++)
    if (body[index] === NEWLINE && body[index - 1] === NEWLINE) return index - 1;
  return -1;
}

export function decodeBody(body: Buffer): SaltEvent {
  const data = unpack(body.subarray(tagEnd(body) + TAG_END.length), { dialect: 'event' });
  if (!(data instanceof Dict)) throw new Error("an event's data is not a dictionary");
  return { tag: tagOfBody(body), data };
}

/** A frame is `{head: {}, body: BYTES}`. This is all of it that comes before the body's type and size. */
const FRAME_START = Buffer.from('\x82\xa4head\x80\xa4body', 'latin1');
/** msgpack's types for bytes, with the width of the size that follows. */
const SIZE_WIDTHS = new Map([
  [0xc4, 1],
  [0xc5, 2],
  [0xc6, 4],
]);
const MAX_HEAD_BYTES = PREFIX_BYTES + FRAME_START.length + 5;

/** One frame for each body, all in one buffer. With `isPrefixed`, each follows its length. */
export function encodeFrames(bodies: readonly Buffer[], isPrefixed: boolean): Buffer {
  const frames = Buffer.allocUnsafe(bodies.reduce((size, body) => size + MAX_HEAD_BYTES + body.length, 0));
  let end = 0;
  for (const body of bodies) {
    const type = body.length < 0x100 ? 0xc4 : body.length < 0x10000 ? 0xc5 : 0xc6;
    const width = SIZE_WIDTHS.get(type) as number;
    if (isPrefixed) end = frames.writeUInt32BE(FRAME_START.length + 1 + width + body.length, end);
    frames.set(FRAME_START, end);
    end = frames.writeUIntBE(body.length, frames.writeUInt8(type, end + FRAME_START.length), width);
    frames.set(body, end);
    end += body.length;
  }
  return frames.subarray(0, end);
}

/** The body of the frame at `start`, and where that frame ends, if it is whole and has the usual form. */
function usualFrame(bytes: Buffer, start: number): { body: Buffer; end: number } | undefined {
  const isPrefixed = (bytes[start] ?? 0) < 0x80;
  const first = isPrefixed ? start + PREFIX_BYTES : start;
  for (let index = 0; index < FRAME_START.length; index++)
    if (bytes[first + index] !== FRAME_START[index]) return undefined;
  const sizeAt = first + FRAME_START.length + 1;
  const width = SIZE_WIDTHS.get(bytes[sizeAt - 1] ?? 0);
  if (!width || sizeAt + width > bytes.length) return undefined;
  const end = sizeAt + width + bytes.readUIntBE(sizeAt, width);
  if (end > bytes.length || (isPrefixed && bytes.readUInt32BE(start) !== end - first)) return undefined;
  return { body: bytes.subarray(sizeAt + width, end), end };
}

/**
 * Splits a socket's bytes into event bodies. Depending on the release and the socket, Salt puts a length before each
 * frame or does not; a frame starts with a map marker, which no permitted length does, so both are read.
 */
export class FrameReader {
  private readonly input = new ByteQueue();
  private needed = 1;

  *read(chunk: Buffer): Generator<Buffer> {
    this.input.push(chunk);
    while (this.input.length >= this.needed) {
      const usual = this.needed === 1 ? this.usualBodies() : [];
      yield* usual;
      if (usual.length > 0) continue;
      const frame = (this.input.peek(1)[0] as number) >= 0x80 ? this.bareFrame() : this.prefixedFrame();
      if (frame === undefined) return;
      const body = frame instanceof Dict ? frame.get('body') : undefined;
      if (typeof body !== 'string' && !(body instanceof Uint8Array)) throw new Error('a frame has no body');
      yield toBytes(body);
    }
  }

  /** Nearly all frames are read here, without being decoded. */
  private usualBodies(): Buffer[] {
    const [bytes, bodies] = [this.input.peek(1), [] as Buffer[]];
    let end = 0;
    for (let frame = usualFrame(bytes, 0); frame; frame = usualFrame(bytes, end)) {
      bodies.push(frame.body);
      end = frame.end;
    }
    if (end > 0) this.input.take(end);
    return bodies;
  }

  private prefixedFrame(): Value | undefined {
    const bytes = this.input.takePrefixed(MAX_EVENT_BYTES);
    return bytes && unpack(bytes, FRAME_LIMITS);
  }

  private bareFrame(): Value | undefined {
    const found = unpackFirst(this.input.peek(this.needed), FRAME_LIMITS);
    if (typeof found === 'number') {
      if (found > MAX_EVENT_BYTES) throw new Error(`an event is over the limit of ${MAX_EVENT_BYTES} bytes`);
      this.needed = found;
      return this.input.length >= found ? this.bareFrame() : undefined;
    }
    this.input.take(found.size);
    this.needed = 1;
    return found.value;
  }
}
