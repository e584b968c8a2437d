import type { Socket } from 'node:net';
import type { Counters, Logger } from '@brine/host';

/** Open files that are kept for all else: the store, keys, workers and the event bus. */
const RESERVE = 400;
/** A peer that was answered more recently than this may be about to ask something else. */
const REST_MS = 200;

/**
 * Keeps the connections of the master's ports within its limit of open files. Near the limit it hangs up request
 * connections that are idle, which a minion opens again when it needs one.
 */
export class SocketBudget {
  /** Connections that fit without any being hung up. */
  private readonly capacity: number;
  /** Half of the reserve is lent out while connections rest. */
  private readonly ceiling: number;
  private readonly limit: number;
  private readonly log: Logger;
  private readonly counters: Counters;
  /** With the time from which each has been idle. Infinite for one that is busy, or is no request connection. */
  private readonly sockets = new Map<Socket, number>();
  private timer: NodeJS.Timeout | undefined;

  constructor(limit: number, log: Logger, counters: Counters) {
    this.limit = limit;
    this.capacity = limit - Math.min(RESERVE, Math.floor(limit / 2));
    this.ceiling = (this.capacity + limit) / 2;
    this.log = log;
    this.counters = counters;
  }

  /** Warns if a fleet of this size does not fit. */
  expect(minions: number): void {
    if (2 * minions > this.capacity) this.warn(`${minions} minions are accepted, and take two connections each`);
  }

  /** False if no room can be made for this new connection, which is then closed. */
  admit(socket: Socket): boolean {
    if (this.sockets.size >= this.ceiling) this.trim(0);
    if (this.sockets.size >= this.ceiling) {
      socket.destroy();
      if (this.counters.add('connections_refused')) this.warn('Refusing connections');
      return false;
    }
    this.sockets.set(socket, Number.POSITIVE_INFINITY);
    socket.on('close', () => this.sockets.delete(socket));
    this.trimSoon();
    return true;
  }

  noteBusy(socket: Socket): void {
    this.noteIdle(socket, Number.POSITIVE_INFINITY);
  }

  noteIdle(socket: Socket, afterMs = 0): void {
    if (this.sockets.has(socket)) this.sockets.set(socket, performance.now() + afterMs);
  }

  private trimSoon(): void {
    if (this.timer || this.sockets.size <= this.capacity) return;
    this.timer = setTimeout(() => {
      this.timer = undefined;
      this.trim(REST_MS);
      this.trimSoon();
    }, REST_MS).unref();
  }

  /** Those that were answered last go first: when a fleet returns a job, the others are still to come. */
  private trim(restMs: number): void {
    const latest = performance.now() - restMs;
    const idle: [Socket, number][] = [];
    for (const entry of this.sockets) if (entry[1] <= latest && entry[0].writableLength === 0) idle.push(entry);
    const excess = Math.max(0, this.sockets.size - this.capacity);
    for (const [socket] of idle.sort((a, b) => b[1] - a[1]).slice(0, excess)) {
      this.sockets.delete(socket);
      socket.destroy();
      if (this.counters.add('idle_connections_closed')) this.warn('Closing idle connections to make room');
    }
  }

  /** Node has already raised the soft limit as far as it may. */
  private warn(problem: string): void {
    const advice = 'Raise the hard limit: LimitNOFILE in the systemd unit, or ulimit -n';
    this.log.warning(`${problem}, but the master may have only ${this.limit} files open. ${advice}`);
  }
}
