import { EventEmitter } from 'node:events';
import { errorCode, UserError } from '@brine/host';
import { type StoreFault, StoreUnavailable } from '../store.ts';
import type { Server, StoreAddress } from './address.ts';
import { Connection, reasonOf, type Sql } from './connection.ts';
import { formatOf, migrate } from './migrate.ts';
import { Pool, PoolFull } from './pool.ts';
import { Watcher } from './watcher.ts';

const PING_MS = 1000;
const RECONNECT_MS = 500;
const MIGRATION_MS = 3_600_000;
const ATTEMPTS = 5;
/** The server has rolled back one of two transactions that were in each other's way. */
const CONFLICT = /^40(?:001|P01)$/;
/** Trouble with the connection or the server's resources, a shutdown or a time-out, or a server that became a standby. */
const TROUBLE = /^(?:08...|53...|57...|58...|25006|25P03)$/;
/** A password, a role, a right or a database is wrong, which no waiting mends. */
const REFUSAL = /^(?:28...|3D000|42501)$/;

interface Events {
  /** A call failed for a reason that is not the caller's, or the database went away. */
  fault: [StoreFault];
  /** The database is back. */
  recovery: [];
  overflow: [];
  /** The work of `watch` failed, and not for a fault. */
  watchFailed: [topic: string, error: unknown];
}

/**
 * A cluster's schema in PostgreSQL. One connection stands watch: it listens for wake-ups and pings the server. When it
 * fails, so does every call, at once, until it is back.
 */
export class Postgres implements Sql {
  readonly events = new EventEmitter<Events>();
  readonly schema: string;
  /** Set while the database is away. */
  fault: StoreFault | undefined;
  private readonly address: StoreAddress;
  private readonly pool: Pool;
  private readonly watchers = new Map<Watcher, string>();
  private sentinel: Connection | undefined;
  /** The sentinel's. Every other connection goes to the same one. */
  private servers: readonly Server[] = [];
  private timer: NodeJS.Timeout | undefined;
  private isClosed = false;

  private constructor(address: StoreAddress, clusterId: string) {
    this.address = address;
    this.schema = `brine_${clusterId}`;
    this.pool = new Pool(() => this.connect());
  }

  /** Rejects with `StoreUnavailable` if trying again may help. */
  static async open(address: StoreAddress, clusterId: string): Promise<Postgres> {
    const postgres = new Postgres(address, clusterId);
    await postgres.standWatch().catch((error) => {
      const Failure = REFUSAL.test(errorCode(error) ?? '') ? UserError : StoreUnavailable;
      throw new Failure(`Cannot open the store ${address.shown}: ${reasonOf(error)}`);
    });
    return postgres;
  }

  /** The URL, without its password. */
  get name(): string {
    return this.address.shown;
  }

  /** The calls that wait for a connection. */
  get waiting(): number {
    return this.pool.waiting;
  }

  /** A write that rejects with `StoreUnavailable` may have been committed all the same. */
  query<Row>(text: string, values?: readonly unknown[]): Promise<Row[]> {
    return this.run((connection) => connection.query<Row>(text, values));
  }

  /** As `query`, but ahead of all that waits. For heartbeats. */
  urgently<Row>(text: string, values?: readonly unknown[]): Promise<Row[]> {
    return this.run((connection) => connection.query<Row>(text, values), true);
  }

  /** `work` may be run more than once, and must wait for nothing but `sql`. */
  transaction<T>(work: (sql: Sql) => Promise<T>, patienceMs?: number): Promise<T> {
    return this.run(async (connection) => {
      const usual = connection.patienceMs;
      connection.patienceMs = patienceMs ?? usual;
      try {
        await connection.query(patienceMs ? `BEGIN; SET LOCAL statement_timeout = ${patienceMs}` : 'BEGIN');
        const result = await work(connection);
        await connection.query('COMMIT');
        return result;
      } catch (error) {
        await connection.query('ROLLBACK').catch((failure) => connection.destroy(failure));
        throw error;
      } finally {
        connection.patienceMs = usual;
      }
    });
  }

  /** Creates or updates the tables of one `part`. Each step takes its format one further; released steps never change. */
  async migrate(part: string, steps: readonly string[]): Promise<void> {
    try {
      if ((await formatOf(this, part, steps.length)) === steps.length) return;
      await this.transaction((sql) => migrate(sql, this.schema, part, steps), MIGRATION_MS);
    } catch (error) {
      if (error instanceof StoreUnavailable) throw error;
      throw new UserError(`Cannot open the store ${this.name}: ${reasonOf(error)}`);
    }
  }

  /**
   * Runs `work` now, after each commit that called `wake(topic)` in SQL, when the database is back, and every `pollMs`,
   * since wake-ups can be lost. Runs never overlap. Gives the way to stop.
   */
  watch(topic: string, pollMs: number, work: () => void | Promise<void>): () => void {
    const watcher = new Watcher(pollMs, async () => {
      try {
        if (!this.fault) await work();
      } catch (error) {
        if (!(error instanceof StoreUnavailable)) this.events.emit('watchFailed', topic, error);
      }
    });
    this.watchers.set(watcher, topic);
    watcher.wake();
    return () => {
      watcher.stop();
      this.watchers.delete(watcher);
    };
  }

  /** Reports that a call is refused because too many are waiting, and gives the error for it. */
  overflow(): StoreUnavailable {
    this.events.emit('overflow');
    return this.report(new Error('it is too slow, and too many calls are waiting for it'));
  }

  /** What is still running fails. */
  close(): void {
    this.isClosed = true;
    clearTimeout(this.timer);
    for (const watcher of this.watchers.keys()) watcher.stop();
    const reason = this.unavailable('it is closed');
    this.sentinel?.destroy(reason);
    this.pool.reset(reason);
  }

  private async run<T>(work: (connection: Connection) => Promise<T>, isUrgent = false): Promise<T> {
    const attempt = async (connection: Connection): Promise<T> => {
      for (let count = 1; ; count++) {
        try {
          return await work(connection);
        } catch (error) {
          const code = errorCode(error) ?? '';
          if (CONFLICT.test(code) && count < ATTEMPTS) continue;
          if (TROUBLE.test(code)) connection.destroy(error as Error);
          if (connection.failure || CONFLICT.test(code)) throw this.report(error);
          if (/^XX00[12]$/.test(code)) this.events.emit('fault', { kind: 'damage', message: reasonOf(error) });
          throw error;
        }
      }
    };
    this.refuseIfAway();
    return this.pool.use(attempt, isUrgent).catch((error) => {
      throw error instanceof PoolFull ? this.overflow() : error;
    });
  }

  private refuseIfAway(): void {
    if (this.isClosed) throw this.unavailable('it is closed');
    if (this.fault) throw this.unavailable(this.fault.message);
  }

  private async connect(): Promise<Connection> {
    this.refuseIfAway();
    const [connection] = await Connection.open(this.address, this.schema, this.servers).catch((error) => {
      throw this.report(error);
    });
    return connection;
  }

  private report(error: unknown): StoreUnavailable {
    if (error instanceof StoreUnavailable) return error;
    const message = reasonOf(error);
    if (!this.isClosed) this.events.emit('fault', { kind: errorCode(error) === '53100' ? 'disk' : 'away', message });
    return this.unavailable(message);
  }

  private unavailable(reason: string): StoreUnavailable {
    return new StoreUnavailable(`Cannot use the store ${this.name}: ${reason}`);
  }

  private async standWatch(): Promise<void> {
    const [sentinel, server] = await Connection.open(this.address, this.schema);
    sentinel.onNotification((topic) => {
      for (const [watcher, watched] of this.watchers) if (watched === topic) watcher.wake();
    });
    await sentinel.query(`LISTEN "${this.schema}"`).catch((error) => sentinel.destroy(error));
    if (this.isClosed) sentinel.destroy(this.unavailable('it is closed'));
    if (sentinel.failure) throw sentinel.failure;
    [this.sentinel, this.servers] = [sentinel, [server]];
    sentinel.onEnd = (error) => this.lose(error);
    this.pingLater(sentinel);
  }

  private pingLater(sentinel: Connection): void {
    const ping = async (): Promise<void> => {
      const [row] = await sentinel.query<{ transaction_read_only: string }>('SHOW transaction_read_only');
      if (row?.transaction_read_only !== 'off') throw new Error('the server takes no writes');
      if (!sentinel.failure) this.pingLater(sentinel);
    };
    this.timer = setTimeout(() => ping().catch((error) => sentinel.destroy(error)), PING_MS);
  }

  private lose(error: unknown): void {
    if (this.isClosed) return;
    clearTimeout(this.timer);
    this.fault = { kind: 'away', message: reasonOf(error) };
    this.pool.reset(this.unavailable(this.fault.message));
    this.timer = setTimeout(() => this.reconnect(), RECONNECT_MS);
    this.events.emit('fault', this.fault);
  }

  private async reconnect(): Promise<void> {
    try {
      await this.standWatch();
    } catch (error) {
      return this.lose(error);
    }
    this.fault = undefined;
    this.events.emit('recovery');
    for (const watcher of this.watchers.keys()) watcher.wake();
  }
}
