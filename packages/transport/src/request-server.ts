import type { Socket } from 'node:net';
import { type Connection, ProtocolError } from './connection.ts';
import { type Peer, peerOf } from './endpoint.ts';
import { MAX_INCOMPLETE_BYTES, MAX_MESSAGE_BYTES, MAX_REQUESTS_IN_FLIGHT, MAX_UNREAD_BYTES } from './limits.ts';
import { openConnection } from './open.ts';
import { Port, type ServerOptions } from './port.ts';

/** `isAwaited` turns false when the peer hangs up. */
export type RequestHandler = (request: Buffer, peer: Peer, isAwaited?: () => boolean) => Promise<Uint8Array>;

/** A new connection has this long to send its request before it counts as idle. */
const FIRST_REQUEST_MS = 10_000;

/** The master's request port. To ZeroMQ it is a ROUTER. */
export class RequestServer {
  private readonly port: Port;
  private readonly options: ServerOptions;
  private readonly handler: RequestHandler;
  private readonly maxIncompleteBytes: number;
  /** Each connection, with the size of its unfinished request. */
  private readonly connections = new Map<Connection, number>();
  private incompleteBytes = 0;
  private unanswered = 0;

  constructor(options: ServerOptions, handler: RequestHandler, maxIncompleteBytes = MAX_INCOMPLETE_BYTES) {
    this.options = options;
    this.handler = handler;
    this.maxIncompleteBytes = maxIncompleteBytes;
    this.port = new Port(options, 'ret_port', (socket) => this.accept(socket));
    options.counters.watch('requests', 'ret_port', () => ({ waiting: this.unanswered }));
  }

  listen(): Promise<void> {
    return this.port.listen();
  }

  close(): void {
    this.port.close();
    for (const connection of this.connections.keys()) connection.close();
  }

  private accept(socket: Socket): void {
    const peer = peerOf(socket);
    const { budget } = this.options;
    let inFlight = 0;
    const connection: Connection = openConnection(socket, 'ROUTER', this.options.endpoint, MAX_MESSAGE_BYTES, {
      onMessage: (parts) => {
        if (++inFlight > MAX_REQUESTS_IN_FLIGHT || socket.writableLength > MAX_UNREAD_BYTES) {
          throw new ProtocolError('it sends requests without waiting for replies');
        }
        budget?.noteBusy(socket);
        // Whatever precedes the payload is the sender's envelope, and goes back with the reply.
        this.unanswered++;
        this.handler(parts.at(-1) as Buffer, peer, () => !socket.destroyed)
          .finally(() => this.unanswered--)
          .then(
            (reply) => {
              if (--inFlight === 0) budget?.noteIdle(socket);
              connection.send([...parts.slice(0, -1), reply]);
            },
            (error) => connection.close(error),
          );
      },
      onClose: (error) => this.forget(connection, peer, error),
    });
    this.connections.set(connection, 0);
    budget?.noteIdle(socket, FIRST_REQUEST_MS);
    socket.on('data', () => {
      if (connection.incompleteBytes > 0) budget?.noteBusy(socket);
      this.account(connection);
    });
  }

  private account(connection: Connection): void {
    const before = this.connections.get(connection);
    if (before === undefined) return;
    this.incompleteBytes += connection.incompleteBytes - before;
    this.connections.set(connection, connection.incompleteBytes);
    if (this.incompleteBytes <= this.maxIncompleteBytes) return;
    const [largest, size] = [...this.connections].reduce((a, b) => (b[1] > a[1] ? b : a));
    this.incompleteBytes -= size;
    this.connections.delete(largest);
    largest.close(new ProtocolError('too much of too many requests is arriving at once'));
  }

  private forget(connection: Connection, peer: Peer, error: Error | undefined): void {
    this.incompleteBytes -= this.connections.get(connection) ?? 0;
    this.connections.delete(connection);
    if (error instanceof ProtocolError && this.options.counters.add('request_connections_refused')) {
      this.options.log.warning(`Closed a request connection from ${peer.address}: ${error.message}`);
    }
  }
}
