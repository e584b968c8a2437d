import type { Socket } from 'node:net';

export class ProtocolError extends Error {}

/** ZeroMQ's names for the two ends of the request port, and of the publish port. */
export type SocketType = 'REQ' | 'ROUTER' | 'PUB' | 'SUB';

export const HANDSHAKE_MS = 30_000;

export interface ConnectionHandlers {
  onReady?(): void;
  /** The last part is the payload. Those before it are the envelope. */
  onMessage(parts: Buffer[]): void;
  /** Called once. There is no error when either side simply hung up. */
  onClose(error: Error | undefined): void;
}

/** One peer on one socket, in either transport. */
export interface Connection {
  readonly socket: Socket;
  /** The size of the message that is arriving, so far. */
  readonly incompleteBytes: number;
  /** Whether the peer has sent anything. */
  readonly hasHeard: boolean;
  request(payload: Uint8Array): void;
  /** A reply takes the envelope of its request. */
  send(parts: readonly Uint8Array[]): void;
  /** ZeroMQ asks for topics, and `tcp` says who it is. */
  subscribe(topics: readonly string[], identity: Uint8Array | undefined): void;
  /** Call every `intervalMs`. Closes the connection if the peer has been silent through `patience` calls before. */
  heartbeat(intervalMs: number, patience: number): void;
  close(error?: Error): void;
}

/** What a peer that starts with this byte speaks, in the words of its config. */
const FIRST_BYTES = new Map([
  [0xff, "'transport: zeromq'"],
  [0x82, "'transport: tcp'"],
  [0x15, "'transport: tcp' with 'ssl'"],
  [0x16, "'transport: tcp' with 'ssl'"],
  [0x47, "HTTP, or 'transport: ws'"],
  [0x48, "HTTP, or 'transport: ws'"],
]);

export function strangerError(firstByte: number, ours: string): ProtocolError {
  const theirs = FIRST_BYTES.get(firstByte);
  return new ProtocolError(
    theirs ? `the peer uses ${theirs}, and this side ${ours}` : `the peer does not speak this side's ${ours}`,
  );
}
