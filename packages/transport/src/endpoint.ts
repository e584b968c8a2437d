import type { Socket } from 'node:net';
import { type Dict, dictAt } from '@brine/values';
import { type KeepAlive, keepAliveOf } from './keepalive.ts';
import type { TlsSettings } from './tls.ts';

export interface Endpoint {
  readonly host: string;
  readonly port: number;
  /** ZeroMQ when undefined. */
  readonly transport?: 'zeromq' | 'tcp';
  readonly tls?: TlsSettings;
  /** It is the master whose config gave `tls`, and so may show that very certificate. */
  readonly isOwnMaster?: boolean;
  /** No TCP keepalive probes are sent when undefined. */
  readonly keepAlive?: KeepAlive;
  /** The local address to connect from. */
  readonly localAddress?: string;
  /** Keeps a name from resolving to IPv6. */
  readonly family?: 4;
  /** How long a client waits for a connection, and how long it bears unanswered heartbeats. */
  readonly patienceMs?: number;
}

export function endpoint(opts: Dict, host: string, port: number): Endpoint {
  const source = opts.get('source_address');
  return {
    host: withoutBrackets(host),
    port,
    transport: opts.get('transport') === 'tcp' ? 'tcp' : 'zeromq',
    tls: dictAt(opts, 'ssl'),
    keepAlive: keepAliveOf(opts),
    localAddress: typeof source === 'string' && source !== '' ? withoutBrackets(source) : undefined,
    family: opts.get('ipv6') === false ? 4 : undefined,
  };
}

/** The arguments of `Connection.heartbeat` that keep to `patienceMs`. */
export function pulseOf({ patienceMs }: Endpoint): [intervalMs: number, patience: number] | undefined {
  return patienceMs ? [patienceMs / 3, 2] : undefined;
}

export function withoutBrackets(host: string): string {
  return host.replace(/^\[(.*)\]$/, '$1');
}

export function describeEndpoint({ host, port }: Endpoint): string {
  return host.includes(':') ? `[${host}]:${port}` : `${host}:${port}`;
}

export interface Peer {
  readonly address: string;
  /** Whether it connected from this host. */
  readonly isLocal: boolean;
}

export function peerOf(socket: Socket): Peer {
  const address = (socket.remoteAddress ?? 'unknown').replace(/^::ffff:/, '');
  const isLocal = address.startsWith('127.') || address === '::1' || socket.remoteAddress === socket.localAddress;
  return { address, isLocal: isLocal && socket.remoteAddress !== undefined };
}
