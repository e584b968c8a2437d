import { connect } from 'node:net';
import { errorCode, UserError } from '@brine/host';
import { type Connection, type ConnectionHandlers, HANDSHAKE_MS } from './connection.ts';
import { describeEndpoint, type Endpoint } from './endpoint.ts';
import { keepAlive } from './keepalive.ts';
import { MAX_MESSAGE_BYTES } from './limits.ts';
import { openConnection } from './open.ts';
import { connectSecurely, describeTlsFault } from './tls.ts';

/** The master could not be reached, or did not answer. Trying again may work. */
export class UnreachableError extends UserError {
  constructor(endpoint: Endpoint, cause: Error | undefined) {
    // With several addresses to try, Node reports them all under an empty message.
    const reason =
      NETWORK_FAULTS.get(errorCode(cause) ?? '') ?? describeTlsFault(cause) ?? (cause?.message || errorCode(cause));
    super(`Cannot reach the master at ${describeEndpoint(endpoint)}: ${reason ?? 'it closed the connection'}`);
  }
}

const NETWORK_FAULTS = new Map([
  ['ECONNREFUSED', 'connection refused. Is salt-master running?'],
  ['ECONNRESET', 'it closed the connection'],
  ['ENOTFOUND', 'the name does not resolve'],
  ['EAI_AGAIN', 'the name does not resolve'],
]);

export function dial(endpoint: Endpoint, type: 'REQ' | 'SUB', handlers: ConnectionHandlers): Connection {
  const { host, port, localAddress, family, tls, isOwnMaster = false, patienceMs = HANDSHAKE_MS } = endpoint;
  const to = { host, port, localAddress, family };
  const socket = tls ? connectSecurely(to, tls, isOwnMaster) : connect(to);
  socket.once('connect', () => keepAlive(socket, endpoint.keepAlive));
  const deadline = setTimeout(() => socket.destroy(new Error('the handshake timed out')), patienceMs).unref();
  const connection = openConnection(socket, type, endpoint, MAX_MESSAGE_BYTES, {
    onReady: () => {
      clearTimeout(deadline);
      handlers.onReady?.();
    },
    onMessage: handlers.onMessage,
    onClose: (error) => {
      clearTimeout(deadline);
      // Hanging up is all that Salt's master says to a peer with another transport.
      const isSnub =
        type === 'REQ' &&
        !connection.hasHeard &&
        (error ? HANG_UPS.includes(errorCode(error) ?? '') : socket.readableEnded);
      handlers.onClose(
        isSnub ? new Error(`it closed the connection without a word. ${mismatchHint(endpoint)}`) : error,
      );
    },
  });
  return connection;
}

const HANG_UPS = ['ECONNRESET', 'EPIPE'];

function mismatchHint({ transport = 'zeromq', tls }: Endpoint): string {
  if (tls) return "Does it have 'transport: tcp' with 'ssl', and trust this side's certificate?";
  return `Does it have 'transport: ${transport}'${transport === 'tcp' ? " without 'ssl'" : ''}, as this side does?`;
}
