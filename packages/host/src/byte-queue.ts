/** Smaller pieces are joined. Each costs some 200 bytes of its own, which no bound on a message's length would count. */
const SMALL_BYTES = 2048;

/** Bytes that have arrived from a stream and are not yet consumed. A large message is copied once, when complete. */
export class ByteQueue {
  private chunks: Buffer[] = [];
  private queued = 0;

  get length(): number {
    return this.queued;
  }

  push(chunk: Buffer): void {
    const last = this.chunks.at(-1);
    if (last && last.length + chunk.length <= SMALL_BYTES) this.chunks.splice(-1, 1, Buffer.concat([last, chunk]));
    else this.chunks.push(chunk);
    this.queued += chunk.length;
  }

  /** At least the first `size` bytes, in one piece. They must have arrived. */
  peek(size: number): Buffer {
    const first = this.chunks[0];
    if (first && first.length >= size) return first;
    const joined = Buffer.concat(this.chunks, this.queued);
    this.chunks = [joined];
    return joined;
  }

  take(size: number): Buffer {
    const first = this.peek(size);
    if (first.length === size) this.chunks.shift();
    else this.chunks[0] = first.subarray(size);
    this.queued -= size;
    return first.subarray(0, size);
  }

  /** The next message of a stream in which each follows its length; undefined until it has all arrived. */
  takePrefixed(maxBytes: number): Buffer | undefined {
    if (this.queued < PREFIX_BYTES) return undefined;
    const size = this.peek(PREFIX_BYTES).readUInt32BE(0);
    if (size > maxBytes) throw new Error(`a message of ${size} bytes is over the limit of ${maxBytes}`);
    return this.queued < PREFIX_BYTES + size ? undefined : this.take(PREFIX_BYTES + size).subarray(PREFIX_BYTES);
  }
}

export const PREFIX_BYTES = 4;

/** The message after its length, big-endian. */
export function withLengthPrefix(message: Uint8Array): Buffer {
  const framed = Buffer.allocUnsafe(PREFIX_BYTES + message.length);
  framed.writeUInt32BE(message.length);
  framed.set(message, PREFIX_BYTES);
  return framed;
}
