import type { Socket } from 'node:net';
import { type Dict, numberAt, truthy } from '@brine/values';
import { loadKernel } from './kernel.ts';

/** Salt's `tcp_keepalive*`. Zero leaves a setting as it is. */
export interface KeepAlive {
  readonly idleSeconds: number;
  readonly intervalSeconds: number;
  readonly count: number;
}

/** Linux's default, which Node has no way to ask for again. */
const KERNEL_IDLE_SECONDS = 7200;

const TCP_KEEPINTVL = 5;
const TCP_KEEPCNT = 6;
const TCP_USER_TIMEOUT = 18;

export function keepAliveOf(opts: Dict): KeepAlive | undefined {
  if (!truthy(opts.get('tcp_keepalive'))) return undefined;
  const at = (name: string): number => Math.max(0, numberAt(opts, name) ?? 0);
  return {
    idleSeconds: at('tcp_keepalive_idle'),
    intervalSeconds: at('tcp_keepalive_intvl'),
    count: at('tcp_keepalive_cnt'),
  };
}

/** For a socket that is connected. */
export function keepAlive(socket: Socket, settings: KeepAlive | undefined): void {
  if (!settings) return;
  socket.setKeepAlive(true, (settings.idleSeconds || KERNEL_IDLE_SECONDS) * 1000);
  if (settings.intervalSeconds > 0) setTcpOption(socket, TCP_KEEPINTVL, settings.intervalSeconds);
  if (settings.count > 0) setTcpOption(socket, TCP_KEEPCNT, settings.count);
}

/**
 * For a peer that cannot answer heartbeats: has the kernel probe after `idleMs`, and give up after `timeoutMs`, even
 * with data unacknowledged. An operator who has turned keepalive off, or has tuned its probes, is not overruled.
 */
export function watchClosely(socket: Socket, settings: KeepAlive | undefined, idleMs: number, timeoutMs: number): void {
  if (!settings || settings.intervalSeconds > 0 || settings.count > 0) return;
  socket.setKeepAlive(true, Math.max(1000, Math.min(idleMs, settings.idleSeconds * 1000 || idleMs)));
  if (timeoutMs < 2 ** 31) setTcpOption(socket, TCP_USER_TIMEOUT, Math.ceil(timeoutMs));
}

function setTcpOption(socket: Socket, option: number, value: number): void {
  loadKernel()
    .then((kernel) => kernel.setTcpOption(socket, option, value))
    .catch((error) => socket.destroy(error));
}
