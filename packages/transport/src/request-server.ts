import { createServer, type Server, type Socket } from 'node:net';
import { type Counters, type Logger, listen } from '@brine/host';
import { type Endpoint, type Peer, peerOf, socketOptions } from './endpoint.ts';
import { MAX_INCOMPLETE_BYTES, MAX_MESSAGE_BYTES, MAX_REQUESTS_IN_FLIGHT, MAX_UNREAD_BYTES } from './limits.ts';
import { Connection } from './zmtp/connection.ts';
import { ProtocolError } from './zmtp/frames.ts';

export type RequestHandler = (request: Buffer, peer: Peer) => Promise<Uint8Array>;

export interface ServerOptions {
  readonly endpoint: Endpoint;
  readonly backlog: number;
  readonly log: Logger;
  readonly counters: Counters;
}

/** The master's request port: a ZeroMQ ROUTER. */
export class RequestServer {
  private readonly server: Server;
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
    this.server = createServer(socketOptions(options.endpoint), (socket) => this.accept(socket));
    options.counters.watch('requests', 'ret_port', () => ({ waiting: this.unanswered }));
  }

  async listen(): Promise<void> {
    const { endpoint, backlog, log } = this.options;
    await listen(this.server, { host: endpoint.host, port: endpoint.port, backlog }, 'ret_port');
    this.server.on('error', (error) => log.error(`Cannot accept a request connection: ${error.message}`));
  }

  close(): void {
    this.server.close();
    for (const connection of this.connections.keys()) connection.close();
  }

  private accept(socket: Socket): void {
    const peer = peerOf(socket);
    let inFlight = 0;
    const connection: Connection = new Connection(socket, 'ROUTER', MAX_MESSAGE_BYTES, {
      onMessage: (parts) => {
        if (++inFlight > MAX_REQUESTS_IN_FLIGHT || socket.writableLength > MAX_UNREAD_BYTES) {
          throw new ProtocolError('it sends requests without waiting for replies');
        }
        // Whatever precedes the payload is the sender's envelope, and goes back with the reply.
        this.unanswered++;
        this.handler(parts.at(-1) as Buffer, peer)
          .finally(() => this.unanswered--)
          .then(
            (reply) => {
              inFlight--;
              connection.send([...parts.slice(0, -1), reply]);
            },
            (error) => connection.close(error),
          );
      },
      onClose: (error) => this.forget(connection, peer, error),
    });
    this.connections.set(connection, 0);
    socket.on('data', () => this.account(connection));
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
