import { createServer, type Server, type Socket } from 'node:net';
import { type Counters, type Logger, listen } from '@brine/host';
import { type Endpoint, peerOf } from './endpoint.ts';
import { keepAlive } from './keepalive.ts';
import type { SocketBudget } from './socket-budget.ts';
import { createSecureServer } from './tls.ts';

export interface ServerOptions {
  readonly endpoint: Endpoint;
  readonly backlog: number;
  readonly log: Logger;
  readonly counters: Counters;
  readonly budget?: SocketBudget;
}

/** One of the master's two listening ports. Under TLS, it hands over only sockets whose peer has been verified. */
export class Port {
  private readonly options: ServerOptions;
  private readonly option: string;
  private readonly server: Server;
  private readonly sockets = new Set<Socket>();

  /** `option` is the config key that gives the port. */
  constructor(options: ServerOptions, option: string, onSocket: (socket: Socket) => void) {
    const { endpoint, log, counters } = options;
    this.options = options;
    this.option = option;
    const accept = (socket: Socket): void => {
      options.budget?.count(socket);
      onSocket(socket);
      keepAlive(socket, endpoint.keepAlive);
    };
    const refuse = (socket: Socket, reason: string): void => {
      if (!counters.add('tls_handshakes_refused')) return;
      log.warning(`Refused a connection from ${peerOf(socket).address} to ${option}: ${reason}`);
    };
    this.server = endpoint.tls ? createSecureServer(endpoint.tls, accept, refuse) : createServer(accept);
    if (!endpoint.tls) return;
    // Those that are still shaking hands have no other owner to close them.
    this.server.on('connection', (socket) => this.sockets.add(socket.on('close', () => this.sockets.delete(socket))));
  }

  async listen(): Promise<void> {
    const { endpoint, backlog, log } = this.options;
    // It may listen again after it was closed.
    this.server.removeAllListeners('error');
    await listen(this.server, { host: endpoint.host, port: endpoint.port, backlog }, this.option);
    this.server.on('error', (error) => log.error(`Cannot accept a connection to ${this.option}: ${error.message}`));
  }

  close(): void {
    this.server.close();
    for (const socket of this.sockets) socket.destroy();
  }
}
