import type { ByteQueue } from '@brine/host';
import { ProtocolError, type SocketType, strangerError } from '../connection.ts';

// ZeroMQ's wire format, ZMTP 3.1 with the NULL mechanism: https://rfc.zeromq.org/spec/37/

const MORE = 0x01;
const LONG = 0x02;
const COMMAND = 0x04;

export const GREETING_BYTES = 64;

export function greeting(): Buffer {
  const bytes = Buffer.alloc(GREETING_BYTES);
  bytes[0] = 0xff;
  bytes.set([0x01, 0x7f, 3, 1], 8);
  bytes.write('NULL', 12);
  return bytes;
}

/** Checks as much of a greeting as has arrived, so that a stranger is turned away at its first byte. */
export function checkGreeting(bytes: Buffer): void {
  if (bytes[0] !== 0xff) throw strangerError(bytes[0] as number, "'transport: zeromq'");
  if ((bytes[9] ?? 1) % 2 !== 1) throw new ProtocolError('the peer does not speak ZeroMQ');
  if ((bytes[10] ?? 3) < 3) throw new ProtocolError('the peer speaks a ZeroMQ older than 4.0');
  if (bytes.length >= GREETING_BYTES && bytes.toString('latin1', 12, 17) !== 'NULL\0') {
    throw new ProtocolError('the peer asks for a ZeroMQ security mechanism');
  }
}

/** Version 3.1 added commands for heartbeats and subscriptions. */
export function hasCommands(peerGreeting: Buffer): boolean {
  return peerGreeting[10] !== 3 || peerGreeting[11] !== 0;
}

function header(flags: number, size: number): Buffer {
  if (size < 0x100) return Buffer.of(flags, size);
  const bytes = Buffer.alloc(9);
  bytes[0] = flags | LONG;
  bytes.writeUIntBE(size, 3, 6);
  return bytes;
}

export function encodeMessage(parts: readonly Uint8Array[]): Buffer {
  return Buffer.concat(
    parts.flatMap((part, index) => [header(index < parts.length - 1 ? MORE : 0, part.length), part]),
  );
}

export function encodeCommand(name: string, data: Uint8Array): Buffer {
  return Buffer.concat([header(COMMAND, 1 + name.length + data.length), shortText(name), data]);
}

export function encodeReady(type: SocketType): Buffer {
  return encodeCommand('READY', Buffer.concat([shortText('Socket-Type'), Buffer.of(0, 0, 0), shortText(type)]));
}

function shortText(text: string): Buffer {
  return Buffer.concat([Buffer.of(text.length), Buffer.from(text)]);
}

export interface Frame {
  readonly isCommand: boolean;
  readonly hasMore: boolean;
  readonly body: Buffer;
}

/** The next frame; undefined until it has all arrived. */
export function takeFrame(queue: ByteQueue, maxBytes: number): Frame | undefined {
  if (queue.length < 2) return undefined;
  const flags = queue.peek(2)[0] as number;
  const headerBytes = flags & LONG ? 9 : 2;
  if (queue.length < headerBytes) return undefined;
  const start = queue.peek(headerBytes);
  const size = flags & LONG ? Number(start.readBigUInt64BE(1)) : (start[1] as number);
  if (size > maxBytes) throw new ProtocolError(`a frame of ${size} bytes is over the limit of ${maxBytes}`);
  if (queue.length < headerBytes + size) return undefined;
  const body = queue.take(headerBytes + size).subarray(headerBytes);
  return { isCommand: (flags & COMMAND) !== 0, hasMore: (flags & MORE) !== 0, body };
}

export function parseCommand(body: Buffer): { name: string; data: Buffer } {
  const end = 1 + (body[0] ?? 0);
  return { name: body.toString('latin1', 1, end), data: body.subarray(end) };
}

/** The `Socket-Type` property of a READY command. */
export function peerSocketType(properties: Buffer): string | undefined {
  for (let offset = 0; offset < properties.length; ) {
    const nameEnd = offset + 1 + (properties[offset] as number);
    if (nameEnd + 4 > properties.length) break;
    const valueEnd = nameEnd + 4 + properties.readUInt32BE(nameEnd);
    if (properties.toString('latin1', offset + 1, nameEnd).toLowerCase() === 'socket-type') {
      return properties.toString('latin1', nameEnd + 4, valueEnd);
    }
    offset = valueEnd;
  }
  return undefined;
}
