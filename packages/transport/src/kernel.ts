import type { Server, Socket } from 'node:net';
import { getSystemErrorName } from 'node:util';

const IPPROTO_TCP = 6;
const SOCK_NONBLOCK_CLOEXEC = 0o2004000;

/** The calls on sockets that Node does not offer. */
export interface Kernel {
  /** Does nothing to a socket that has been closed. */
  setTcpOption(socket: Socket, option: number, value: number): void;
  /** The descriptor of a connection that waits, if there is one and it can be had. */
  accept(server: Server): number | undefined;
}

let loading: Promise<Kernel> | undefined;

/** It takes a native library, which is loaded only by those who need it. */
export function loadKernel(): Promise<Kernel> {
  loading ??= bind();
  return loading;
}

async function bind(): Promise<Kernel> {
  const { default: koffi } = await import('koffi');
  const libc = koffi.load(null);
  const setsockopt = libc.func('int setsockopt(int, int, int, const int *, uint32_t)');
  const accept4 = libc.func('int accept4(int, void *, void *, int)');
  return {
    setTcpOption(socket, option, value) {
      const fd = socket.destroyed ? -1 : descriptorOf(socket);
      if (fd < 0 || setsockopt(fd, IPPROTO_TCP, option, Int32Array.of(value), 4) === 0) return;
      throw new Error(`a tcp_keepalive option of ${value} cannot be set (${getSystemErrorName(-koffi.errno())})`);
    },
    accept(server) {
      const fd = accept4(descriptorOf(server), null, null, SOCK_NONBLOCK_CLOEXEC);
      return fd < 0 ? undefined : fd;
    },
  };
}

/** Never keep it: once its owner is closed, the number may be another's. */
function descriptorOf(owner: Socket | Server): number {
  return (owner as { _handle?: { fd: number } | null })._handle?.fd ?? -1;
}
