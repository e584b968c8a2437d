import { connect } from 'node:net';
import { errorCode, UserError } from '@brine/host';
import { describeEndpoint, type Endpoint, socketOptions } from './endpoint.ts';
import { MAX_MESSAGE_BYTES } from './limits.ts';
import { Connection, type ConnectionHandlers } from './zmtp/connection.ts';

/** The master could not be reached, or did not answer. Trying again may work. */
export class UnreachableError extends UserError {
  constructor(endpoint: Endpoint, cause: Error | undefined) {
    // With several addresses to try, Node reports them all under an empty message.
    const reason = NETWORK_FAULTS.get(errorCode(cause) ?? '') ?? (cause?.message || errorCode(cause));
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
  const { host, port, localAddress } = endpoint;
  const socket = connect({ host, port, localAddress, ...socketOptions(endpoint) });
  return new Connection(socket, type, MAX_MESSAGE_BYTES, handlers);
}
