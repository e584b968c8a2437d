import { readFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import type { ConnectionOptions } from 'node:tls';
import { bundlePath, errorMessage } from '@brine/host';
import type { Client } from 'pg';
import type { Server, StoreAddress } from './address.ts';
import type * as Driver from './driver.ts';

/** Runs statements. A `bigint` column comes as a number, and `bytea` as a Buffer. */
export interface Sql {
  query<Row>(text: string, values?: readonly unknown[]): Promise<Row[]>;
}

/** How long a server may leave a new connection or a ping unanswered. */
export const SILENCE_MS = 4000;
export const STATEMENT_MS = 30_000;
const OLDEST_SERVER = 13;
const BIGINT = 20;

/** The first three free the locks of a master that is cut off or frozen. A commit must be on disk when it is reported. */
const SESSION = `
  SET idle_in_transaction_session_timeout = 5000;
  SET tcp_keepalives_idle = 4; SET tcp_keepalives_interval = 1; SET tcp_keepalives_count = 4;
  SET tcp_user_timeout = 8000;
  SET statement_timeout = ${STATEMENT_MS};
  SET default_transaction_isolation = 'read committed';
  SET bytea_output = hex; SET jit = off; SET client_min_messages = error;
  SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'`;

/** One session, whose tables are those of one cluster. */
export class Connection implements Sql {
  /** Why it cannot be used any more. */
  failure: Error | undefined;
  onEnd = (_: Error): void => {};
  /** How long a statement may go unanswered. */
  patienceMs = SILENCE_MS;
  private readonly client: Client;

  private constructor(client: Client) {
    this.client = client;
    client.on('error', (error) => this.destroy(error));
  }

  /** Connects to the first of the servers that takes writes. */
  static async open(address: StoreAddress, schema: string, servers = address.servers): Promise<[Connection, Server]> {
    const failures: unknown[] = [];
    for (const server of servers) {
      try {
        const connection = new Connection(await connect(address, server));
        await connection.prepare(schema);
        return [connection, server];
      } catch (error) {
        failures.push(error);
      }
    }
    if (failures.length === 1) throw failures[0];
    throw new Error(failures.map((error, index) => `${servers[index]?.host}: ${reasonOf(error)}`).join('; '));
  }

  /** Without values, `text` may be several statements. The rows are those of the last. */
  async query<Row>(text: string, values?: readonly unknown[]): Promise<Row[]> {
    if (this.failure) throw this.failure;
    let isAnswered = false;
    const giveUp = (): void => {
      if (!isAnswered) this.destroy(new Error(`no answer in ${this.patienceMs / 1000} s`));
    };
    // If it was this process that stood still, the answer is waiting to be read.
    const timer = setTimeout(() => setImmediate(giveUp), this.patienceMs);
    try {
      return [await this.client.query(text, values as unknown[])].flat().at(-1)?.rows as Row[];
    } catch (error) {
      throw this.failure ?? error;
    } finally {
      isAnswered = true;
      clearTimeout(timer);
    }
  }

  onNotification(listener: (payload: string) => void): void {
    this.client.on('notification', ({ payload }) => listener(payload ?? ''));
  }

  /** Waits for nobody: the peer may be out of reach. What is running fails with `reason`. */
  destroy(reason: Error): void {
    if (this.failure) return;
    this.failure = reason;
    void this.client.end();
    this.client.connection.stream.destroy();
    this.onEnd(reason);
  }

  private async prepare(schema: string): Promise<void> {
    try {
      const [session] = await this.query<{ readonly: string; encoding: string; version: number }>(
        `${SESSION}; SET search_path = "${schema}";
         SELECT current_setting('transaction_read_only') AS readonly, current_setting('server_encoding') AS encoding,
           current_setting('server_version_num')::int / 10000 AS version`,
      );
      if (session?.readonly !== 'off') throw new Error('the server is a standby, or takes no writes');
      if (session.version < OLDEST_SERVER) throw new Error(`Brine needs PostgreSQL ${OLDEST_SERVER} or later`);
      if (session.encoding !== 'UTF8') throw new Error(`the database's encoding is ${session.encoding}, not UTF8`);
    } catch (error) {
      this.destroy(error as Error);
      throw error;
    }
  }
}

/** A name with several addresses fails with one error for each, and no message. */
export function reasonOf(error: unknown): string {
  return error instanceof AggregateError ? error.errors.map(errorMessage).join('; ') : errorMessage(error);
}

async function connect({ user, password, database, parameters }: StoreAddress, server: Server): Promise<Client> {
  const { Client, types }: typeof Driver = require(bundlePath('postgres-driver'));
  const attempt = async (ssl: ConnectionOptions | false): Promise<Client> => {
    const client = new Client({
      ...server,
      user: user ?? userInfo().username,
      password: () => password ?? Promise.reject(new Error('the server wants a password, and store_url has none')),
      database,
      ssl,
      application_name: 'brine',
      connectionTimeoutMillis: SILENCE_MS,
      keepAlive: true,
      keepAliveInitialDelayMillis: 10_000,
      types: { getTypeParser: (type: number) => (type === BIGINT ? Number : types.getTypeParser(type)) },
    });
    client.on('error', () => undefined);
    await client.connect().catch((error) => {
      client.connection.stream.destroy();
      throw error;
    });
    return client;
  };
  const isNear = /^(?:localhost|127\.[\d.]+|::1)$/.test(server.host) && !parameters.has('sslrootcert');
  // The database holds pillar and decides whose key is accepted, so an unchecked server must be asked for.
  const mode = parameters.get('sslmode') ?? (isNear ? 'disable' : 'verify-full');
  if (mode === 'disable' || server.host.startsWith('/')) return attempt(false);
  return attempt(tlsOptions(server, mode, parameters)).catch((error) => {
    if (errorMessage(error) !== 'The server does not support SSL connections') throw error;
    if (mode === 'prefer') return attempt(false);
    throw new Error('the server offers no TLS. To do without, add ?sslmode=disable to store_url');
  });
}

/** Each mode means what it does to libpq. */
function tlsOptions({ host }: Server, mode: string, parameters: StoreAddress['parameters']): ConnectionOptions {
  const file = (name: string): Buffer | undefined => {
    const path = parameters.get(name);
    return path === undefined || (name === 'sslrootcert' && path === 'system') ? undefined : readFileSync(path);
  };
  return {
    host,
    ca: file('sslrootcert'),
    cert: file('sslcert'),
    key: file('sslkey'),
    crl: file('sslcrl'),
    rejectUnauthorized: mode.startsWith('verify') || parameters.has('sslrootcert'),
    ...(mode !== 'verify-full' && { checkServerIdentity: () => undefined }),
  };
}
