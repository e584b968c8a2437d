import type { Socket } from 'node:net';
import type { Connection, ConnectionHandlers, SocketType } from './connection.ts';
import type { Endpoint } from './endpoint.ts';
import { TcpConnection } from './tcp/connection.ts';
import { ZmtpConnection } from './zmtp/connection.ts';

/** Speaks the endpoint's transport on a socket. */
export function openConnection(
  socket: Socket,
  type: SocketType,
  endpoint: Endpoint,
  maxBytes: number,
  handlers: ConnectionHandlers,
): Connection {
  return endpoint.transport === 'tcp'
    ? new TcpConnection(socket, type, endpoint, maxBytes, handlers)
    : new ZmtpConnection(socket, type, maxBytes, handlers);
}
