import type { Socket } from 'node:net';
import { ByteQueue } from '@brine/host';
import {
  type Connection,
  type ConnectionHandlers,
  HANDSHAKE_MS,
  ProtocolError,
  type SocketType,
} from '../connection.ts';
import * as frames from './frames.ts';

const PEER_TYPES: Record<SocketType, readonly string[]> = {
  REQ: ['ROUTER', 'REP'],
  ROUTER: ['REQ', 'DEALER'],
  PUB: ['SUB', 'XSUB'],
  SUB: ['PUB', 'XPUB'],
};

const DELIMITER = Buffer.alloc(0);
const MAX_HANDSHAKE_BYTES = 4096;
const MAX_PARTS = 8;
const SUBSCRIBE = 1;
const CANCEL = 0;

/** One ZeroMQ peer on one TCP connection. */
export class ZmtpConnection implements Connection {
  readonly socket: Socket;
  hasHeard = false;
  private readonly type: SocketType;
  private readonly maxMessageBytes: number;
  private readonly handlers: ConnectionHandlers;
  private readonly input = new ByteQueue();
  private readonly handshakeTimer: NodeJS.Timeout;
  private stage: 'greeting' | 'handshake' | 'open' = 'greeting';
  private peerHasCommands = false;
  private parts: Buffer[] = [];
  private partBytes = 0;
  private unansweredPings = 0;

  constructor(socket: Socket, type: SocketType, maxMessageBytes: number, handlers: ConnectionHandlers) {
    this.socket = socket;
    this.type = type;
    this.maxMessageBytes = maxMessageBytes;
    this.handlers = handlers;
    this.handshakeTimer = setTimeout(() => this.close(new Error('the handshake timed out')), HANDSHAKE_MS).unref();
    let failure: Error | undefined;
    socket.setNoDelay(true);
    socket.on('data', (chunk) => this.receive(chunk));
    socket.on('error', (error) => {
      failure = error;
    });
    socket.on('close', () => {
      clearTimeout(this.handshakeTimer);
      handlers.onClose(failure);
    });
    socket.write(frames.greeting());
  }

  get incompleteBytes(): number {
    return this.input.length + this.partBytes;
  }

  request(payload: Uint8Array): void {
    this.send([DELIMITER, payload]);
  }

  send(parts: readonly Uint8Array[]): void {
    this.socket.write(frames.encodeMessage(parts));
  }

  subscribe(topics: readonly string[]): void {
    for (const topic of topics.map((text) => Buffer.from(text))) {
      if (this.peerHasCommands) this.socket.write(frames.encodeCommand('SUBSCRIBE', topic));
      else this.send([Buffer.concat([Buffer.of(SUBSCRIBE), topic])]);
    }
  }

  heartbeat(_intervalMs: number, patience: number): void {
    if (this.stage !== 'open' || !this.peerHasCommands) return;
    if (this.unansweredPings++ >= patience) this.close(new Error('the peer stopped answering heartbeats'));
    else this.socket.write(frames.encodeCommand('PING', Buffer.alloc(2)));
  }

  close(error?: Error): void {
    this.socket.destroy(error);
  }

  private receive(chunk: Buffer): void {
    this.hasHeard = true;
    this.unansweredPings = 0;
    this.input.push(chunk);
    try {
      if (this.stage === 'greeting') this.readGreeting();
      while (this.stage !== 'greeting' && !this.socket.destroyed) {
        const limit = this.stage === 'open' ? this.maxMessageBytes - this.partBytes : MAX_HANDSHAKE_BYTES;
        const frame = frames.takeFrame(this.input, limit);
        if (!frame) break;
        if (this.stage === 'handshake') this.readReady(frame);
        else if (frame.isCommand) this.readCommand(frame.body);
        else this.readPart(frame);
      }
    } catch (error) {
      this.close(error as Error);
    }
  }

  private readGreeting(): void {
    frames.checkGreeting(this.input.peek(Math.min(this.input.length, frames.GREETING_BYTES)));
    if (this.input.length < frames.GREETING_BYTES) return;
    this.peerHasCommands = frames.hasCommands(this.input.take(frames.GREETING_BYTES));
    this.socket.write(frames.encodeReady(this.type));
    this.stage = 'handshake';
  }

  private readReady(frame: frames.Frame): void {
    const { name, data } = frames.parseCommand(frame.body);
    const peerType = frame.isCommand && name === 'READY' ? frames.peerSocketType(data) : undefined;
    if (!PEER_TYPES[this.type].includes(peerType ?? '')) {
      throw new ProtocolError('the peer is the wrong kind of ZeroMQ socket. Are the two ports swapped?');
    }
    clearTimeout(this.handshakeTimer);
    this.stage = 'open';
    this.handlers.onReady?.();
  }

  private readCommand(body: Buffer): void {
    const { name, data } = frames.parseCommand(body);
    // A peer that pings without reading must not grow our write queue.
    if (name === 'PING' && !this.socket.writableNeedDrain) {
      this.socket.write(frames.encodeCommand('PONG', data.subarray(2, 18)));
    } else if (this.type === 'PUB' && (name === 'SUBSCRIBE' || name === 'CANCEL')) {
      // Version 3.0 sends these as messages, so that is the one form that a publisher sees.
      this.handlers.onMessage([Buffer.concat([Buffer.of(name === 'CANCEL' ? CANCEL : SUBSCRIBE), data])]);
    }
  }

  private readPart({ body, hasMore }: frames.Frame): void {
    this.parts.push(body);
    this.partBytes += body.length;
    if (this.parts.length > MAX_PARTS) throw new ProtocolError(`a message has over ${MAX_PARTS} parts`);
    if (hasMore) return;
    const parts = this.parts;
    this.parts = [];
    this.partBytes = 0;
    this.handlers.onMessage(parts);
  }
}
