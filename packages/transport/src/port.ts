import { createServer, type Server, Socket } from 'node:net';
import { type Counters, errorMessage, type Logger, listen } from '@brine/host';
import { type Endpoint, peerOf } from './endpoint.ts';
import { keepAlive } from './keepalive.ts';
import { type Kernel, loadKernel } from './kernel.ts';
import type { SocketBudget } from './socket-budget.ts';
import { createSecureServer } from './tls.ts';

export interface ServerOptions {
  readonly endpoint: Endpoint;
  readonly backlog: number;
  readonly log: Logger;
  readonly counters: Counters;
  readonly budget?: SocketBudget;
}

/** A small master is spared the library that takes in crowds, until it has had this many connections. */
const CONNECTIONS_BEFORE_CROWDS = 100;
const ACCEPTS_PER_TURN = 64;

/** One of the master's two listening ports. Under TLS, it hands over only sockets whose peer has been verified. */
export class Port {
  private readonly options: ServerOptions;
  private readonly option: string;
  private readonly server: Server;
  private readonly sockets = new Set<Socket>();
  private connections = 0;
  private kernel: Kernel | undefined;
  private isTakingCrowd = false;

  /** `option` is the config key that gives the port. */
  constructor(options: ServerOptions, option: string, onSocket: (socket: Socket) => void) {
    const { endpoint, log, counters } = options;
    this.options = options;
    this.option = option;
    const accept = (socket: Socket): void => {
      if (options.budget?.admit(socket) === false) return;
      onSocket(socket);
      keepAlive(socket, endpoint.keepAlive);
    };
    const refuse = (socket: Socket, reason: string): void => {
      if (!counters.add('tls_handshakes_refused')) return;
      log.warning(`Refused a connection from ${peerOf(socket).address} to ${option}: ${reason}`);
    };
    this.server = endpoint.tls ? createSecureServer(endpoint.tls, accept, refuse) : createServer(accept);
    this.server.on('connection', () => this.takeCrowd());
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

  /**
   * Node accepts one connection in each turn of its loop. A busy master, whose turns are long, would then let in a few
   * minions a second, while those behind them time out and queue again.
   */
  private takeCrowd(): void {
    if (++this.connections === CONNECTIONS_BEFORE_CROWDS) {
      loadKernel().then(
        (kernel) => (this.kernel = kernel),
        (error) => this.options.log.warning(`${this.option} will accept slowly under load: ${errorMessage(error)}`),
      );
    }
    if (!this.kernel || this.isTakingCrowd) return;
    this.isTakingCrowd = true;
    for (let count = 1; count < ACCEPTS_PER_TURN; count++) {
      const fd = this.kernel.accept(this.server);
      if (fd === undefined) break;
      this.server.emit('connection', new Socket({ fd, readable: true, writable: true }));
    }
    this.isTakingCrowd = false;
  }
}
