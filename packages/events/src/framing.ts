import { ByteQueue, uniqueTimestamp } from '@brine/host';
import { Dict, dict, pack, toBytes, unpack, unpackFirst, type Value } from '@brine/values';

export interface SaltEvent {
  readonly tag: string;
  readonly data: Dict;
}

export const MAX_EVENT_BYTES = 256 * 1024 * 1024;

const TAG_END = '\n\n';
const FRAME_LIMITS = { dialect: 'event', maxItems: 1000 } as const;

/** An event as it travels: its tag, an empty line, then its data with the time added. */
export function encodeBody({ tag, data }: SaltEvent): Buffer {
  const stamped = data.copy().set('_stamp', `${uniqueTimestamp()}+00:00`);
  return Buffer.concat([Buffer.from(tag + TAG_END), pack(stamped, 'event')]);
}

export function tagOfBody(body: Buffer): string {
  return body.toString('utf8', 0, Math.max(0, body.indexOf(TAG_END)));
}

export function decodeBody(body: Buffer): SaltEvent {
  const data = unpack(body.subarray(body.indexOf(TAG_END) + TAG_END.length), { dialect: 'event' });
  if (!(data instanceof Dict)) throw new Error("an event's data is not a dictionary");
  return { tag: tagOfBody(body), data };
}

export function encodeFrame(body: Buffer): Buffer {
  return pack(dict({ head: {}, body }), 'event');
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
      const frame = (this.input.peek(1)[0] as number) >= 0x80 ? this.bareFrame() : this.prefixedFrame();
      if (frame === undefined) return;
      const body = frame instanceof Dict ? frame.get('body') : undefined;
      if (typeof body !== 'string' && !(body instanceof Uint8Array)) throw new Error('a frame has no body');
      yield toBytes(body);
    }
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
