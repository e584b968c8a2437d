import { once } from 'node:events';
import { connect, createServer, type Server, type Socket } from 'node:net';

export const RELAY_ADDRESS = '127.0.0.2';

/** Offers a master's ports on a second loopback address, so that connections can be cut while both ends stay up. */
export class Relay {
  private readonly servers: Server[] = [];
  private readonly sockets = new Set<Socket>();

  async forward(port: number): Promise<void> {
    const server = createServer({ noDelay: true }, (near) => {
      const far = connect({ host: '127.0.0.1', port, noDelay: true });
      this.pipe(near, far);
      this.pipe(far, near);
    });
    this.servers.push(server);
    await once(server.listen(port, RELAY_ADDRESS), 'listening');
  }

  cut(): void {
    for (const socket of this.sockets) socket.destroy();
  }

  close(): void {
    for (const server of this.servers) server.close();
    this.cut();
  }

  private pipe(from: Socket, to: Socket): void {
    this.sockets.add(from);
    from.on('error', () => {}).pipe(to);
    from.on('close', () => {
      this.sockets.delete(from);
      to.destroy();
    });
  }
}
