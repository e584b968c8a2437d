import type { Socket } from 'node:net';
import { type Dict, numberAt, truthy } from '@brine/values';

export interface Endpoint {
  readonly host: string;
  readonly port: number;
  /** Idle time before TCP keepalive probes; none are sent when undefined. */
  readonly keepAliveMs?: number;
  /** The local address to connect from. */
  readonly localAddress?: string;
}

export function endpoint(opts: Dict, host: string, port: number): Endpoint {
  const idleSeconds = Math.max(0, numberAt(opts, 'tcp_keepalive_idle') ?? 0);
  const source = opts.get('source_address');
  return {
    host: host.replace(/^\[(.*)\]$/, '$1'),
    port,
    keepAliveMs: truthy(opts.get('tcp_keepalive')) ? idleSeconds * 1000 : undefined,
    localAddress: typeof source === 'string' && source !== '' ? source : undefined,
  };
}

export function describeEndpoint({ host, port }: Endpoint): string {
  return host.includes(':') ? `[${host}]:${port}` : `${host}:${port}`;
}

/** Options for both `net.connect` and `net.createServer`. */
export function socketOptions({ keepAliveMs }: Endpoint): { keepAlive: boolean; keepAliveInitialDelay?: number } {
  return { keepAlive: keepAliveMs !== undefined, keepAliveInitialDelay: keepAliveMs };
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
