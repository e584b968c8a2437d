import { type Connection, SILENCE_MS, STATEMENT_MS } from './connection.ts';

const SIZE = 8;
/** For heartbeats and leases, which must not wait behind other work. */
const RESERVE = 2;
/** Beyond this, a call is refused. */
export const MAX_WAITING = 50_000;

interface Waiter {
  resolve(): void;
  reject(error: Error): void;
}

export class PoolFull extends Error {}

/** Lends connections, which it opens as they are needed. */
export class Pool {
  private readonly open: () => Promise<Connection>;
  private readonly all = new Set<Connection>();
  private readonly idle: Connection[] = [];
  private readonly lines = { urgent: [] as Waiter[], ordinary: [] as Waiter[] };
  private lent = 0;
  /** The reason for the latest `reset`, which also ends the connections that were being opened then. */
  private lastReset: Error | undefined;

  constructor(open: () => Promise<Connection>) {
    this.open = open;
  }

  get waiting(): number {
    return this.lines.urgent.length + this.lines.ordinary.length;
  }

  async use<T>(work: (connection: Connection) => Promise<T>, isUrgent = false): Promise<T> {
    if (this.lent < SIZE + (isUrgent ? RESERVE : 0)) this.lent++;
    else if (!isUrgent && this.waiting >= MAX_WAITING) throw new PoolFull();
    else await new Promise<void>((resolve, reject) => this.lineOf(isUrgent).push({ resolve, reject }));
    let connection: Connection | undefined;
    try {
      connection = await this.take();
      return await work(connection);
    } finally {
      if (connection) this.idle.push(connection);
      const next = this.lines.urgent.shift() ?? (this.lent <= SIZE ? this.lines.ordinary.shift() : undefined);
      if (next) next.resolve();
      else this.lent--;
    }
  }

  /** Fails all that is running or waiting. */
  reset(reason: Error): void {
    this.lastReset = reason;
    for (const line of Object.values(this.lines)) for (const waiter of line.splice(0)) waiter.reject(reason);
    for (const connection of this.all) connection.destroy(reason);
  }

  private lineOf(isUrgent: boolean): Waiter[] {
    return isUrgent ? this.lines.urgent : this.lines.ordinary;
  }

  private async take(): Promise<Connection> {
    for (let spare = this.idle.pop(); spare; spare = this.idle.pop()) if (!spare.failure) return spare;
    const { lastReset } = this;
    const connection = await this.open();
    connection.patienceMs = STATEMENT_MS + SILENCE_MS;
    connection.onEnd = () => this.all.delete(connection);
    this.all.add(connection);
    if (this.lastReset && this.lastReset !== lastReset) connection.destroy(this.lastReset);
    return connection;
  }
}
