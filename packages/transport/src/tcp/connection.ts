import type { Socket } from 'node:net';
import { dict, pack } from '@brine/values';
import { type Connection, type ConnectionHandlers, type SocketType, strangerError } from '../connection.ts';
import type { Endpoint } from '../endpoint.ts';
import { keepAlive, watchClosely } from '../keepalive.ts';
import { decodePublication, EMPTY_HEAD, encodeFrame, FRAME_MARKER, FrameReader } from './frames.ts';

// Salt's frames have no heartbeat. Ours is a head that Salt does not read, sent alone only to a peer that has shown it.
const PING = pack(dict({ brine: 'ping' }));
const PONG = pack(dict({ brine: 'pong' }));
/** Salt's master only echoes it. A connection carries one request at a time, so they need not differ. */
const REQUEST = pack(dict({ mid: 'brine' }));
const NOTHING = pack(null);

/** One peer of Salt's `tcp` transport. A message's envelope is its frame's head. */
export class TcpConnection implements Connection {
  readonly socket: Socket;
  hasHeard = false;
  private readonly type: SocketType;
  private readonly endpoint: Endpoint;
  private readonly handlers: ConnectionHandlers;
  private readonly reader: FrameReader;
  private peerHasHeartbeats = false;
  private unansweredPings = 0;
  private isWatchedByKernel = false;

  constructor(socket: Socket, type: SocketType, endpoint: Endpoint, maxBytes: number, handlers: ConnectionHandlers) {
    this.socket = socket;
    this.type = type;
    this.endpoint = endpoint;
    this.handlers = handlers;
    this.reader = new FrameReader(maxBytes);
    let failure: Error | undefined;
    socket.setNoDelay(true);
    socket.on('data', (chunk) => this.receive(chunk));
    socket.on('error', (error) => {
      failure ??= error;
    });
    socket.on('close', () => handlers.onClose(failure));
    if (type === 'REQ' || type === 'SUB') {
      socket.once(endpoint.tls ? 'secureConnect' : 'connect', () => handlers.onReady?.());
    }
  }

  get incompleteBytes(): number {
    return this.reader.incompleteBytes;
  }

  request(payload: Uint8Array): void {
    this.send([REQUEST, payload]);
  }

  send([head = EMPTY_HEAD, ...body]: readonly Uint8Array[]): void {
    this.socket.write(encodeFrame(head, ...body));
  }

  subscribe(_topics: readonly string[], identity: Uint8Array | undefined): void {
    if (identity) this.send([PING, identity]);
  }

  heartbeat(intervalMs: number, patience: number): void {
    if (this.peerHasHeartbeats) {
      if (this.unansweredPings++ >= patience) this.close(new Error('the peer stopped answering heartbeats'));
      else this.send([PING, NOTHING]);
    } else if (!this.isWatchedByKernel && !this.socket.connecting) {
      this.isWatchedByKernel = true;
      watchClosely(this.socket, this.endpoint.keepAlive, intervalMs, intervalMs * (patience + 1));
    }
  }

  close(error?: Error): void {
    this.socket.destroy(error);
  }

  private receive(chunk: Buffer): void {
    const isFirst = !this.hasHeard;
    [this.hasHeard, this.unansweredPings] = [true, 0];
    try {
      if (isFirst && chunk[0] !== FRAME_MARKER) {
        throw strangerError(chunk[0] as number, `'transport: tcp' ${this.endpoint.tls ? 'with' : 'without'} 'ssl'`);
      }
      for (const { head, body } of this.reader.read(chunk)) {
        this.readFrame(head, body);
        if (this.socket.destroyed) return;
      }
    } catch (error) {
      this.close(error as Error);
    }
  }

  private readFrame(head: Buffer, body: Buffer): void {
    const asksForPong =
      head.equals(PING) || (this.type === 'ROUTER' && !this.peerHasHeartbeats && head.equals(REQUEST));
    const isHeartbeat = head.equals(PING) || head.equals(PONG);
    this.peerHasHeartbeats ||= asksForPong || isHeartbeat;
    // A peer that pings without reading must not grow our write queue.
    if (asksForPong && !this.socket.writableNeedDrain) this.send([PONG, NOTHING]);
    if (isHeartbeat && body.equals(NOTHING)) return;
    if (this.type === 'REQ' && this.isWatchedByKernel) {
      // A line that waits for nothing needs no close watch.
      this.isWatchedByKernel = false;
      keepAlive(this.socket, this.endpoint.keepAlive);
    }
    if (this.type === 'SUB') this.handlers.onMessage([decodePublication(body)]);
    else this.handlers.onMessage(this.type === 'PUB' ? [body] : [head, body]);
  }
}
