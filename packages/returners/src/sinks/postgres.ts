import { readFileSync } from 'node:fs';
import type { ConnectionOptions } from 'node:tls';
import { errorCode, errorMessage } from '@brine/host';
import { type Dict, numberAt, textAt } from '@brine/values';
import { Client } from 'pg';
import { type Origin, type Sink, textOf } from './sink.ts';
import { type SqlDatabase, saltRow, sqlSink } from './sql.ts';

/** `pgjsonb` and `postgres` differ in the type of the columns that hold JSON. */
export async function openPostgres(settings: Dict, origin: Origin, json: 'jsonb' | 'text'): Promise<Sink> {
  const client = await connect(settings);
  // Neither jsonb nor text can hold a NUL. In JSON kept as text it is escaped, and does no harm.
  const clean = json === 'jsonb' ? (text: string) => text.replace(/\0|\p{Cs}/gu, '\ufffd') : undefined;
  return sqlSink({
    async query(sql, values) {
      let count = 0;
      const numbered = sql.replaceAll('?', () => `$${++count}`);
      return (await client.query(numbered, values)).rows;
    },
    close: () => client.end(),
    schema: schema(json),
    keepFirstLoad: 'ON CONFLICT DO NOTHING',
    timestamp: 'to_timestamp(?::float8 / 1000)',
    row: (item) => saltRow(item, origin, { flags: ['false', 'true'], ...(clean && { clean }) }),
    diagnose(error) {
      const code = errorCode(error) ?? '';
      if (code === '42P01') return 'no table';
      // Data exceptions, constraint violations, and values too large or too deep.
      return /^(?:22|23|54)\w{3}$/.test(code) ? 'bad data' : undefined;
    },
  });
}

export async function connect(settings: Dict): Promise<Client> {
  const host = textOf(settings, 'host');
  const attempt = async (ssl: ConnectionOptions | false): Promise<Client> => {
    const client = new Client({
      host,
      port: numberAt(settings, 'port'),
      database: textOf(settings, 'db'),
      user: textOf(settings, 'user'),
      password: textOf(settings, settings.has('pass') ? 'pass' : 'passwd'),
      connectionTimeoutMillis: (numberAt(settings, 'connect_timeout') ?? 0) * 1000,
      application_name: 'brine',
      ssl,
      // Every column as text: the driver's own parsing of JSON would round large numbers.
      types: { getTypeParser: () => (text: string) => text },
    });
    // The query that is running, or the next, fails with the same error.
    client.on('error', () => undefined);
    await client.connect();
    return client;
  };
  const mode = textAt(settings, 'sslmode');
  const isNear = /^(?:localhost|127\.[\d.]+|::1)$/.test(host) && mode === undefined && !settings.has('sslrootcert');
  if (mode === 'disable' || isNear || host.startsWith('/')) return attempt(false);
  const isOptional = mode === undefined ? !settings.has('sslrootcert') : ['allow', 'prefer'].includes(mode);
  return attempt(tlsOptions(settings, mode)).catch((error) => {
    if (isOptional && errorMessage(error) === 'The server does not support SSL connections') return attempt(false);
    throw error;
  });
}

/** A mode that is given means what it does to libpq. With none, the certificate and the name are checked. */
function tlsOptions(settings: Dict, mode = 'verify-full'): ConnectionOptions {
  const file = (option: string): Buffer | undefined =>
    settings.has(option) ? readFileSync(textOf(settings, option)) : undefined;
  return {
    host: textOf(settings, 'host'),
    ca: file('sslrootcert'),
    cert: file('sslcert'),
    key: file('sslkey'),
    crl: file('sslcrl'),
    rejectUnauthorized: mode.startsWith('verify') || settings.has('sslrootcert'),
    ...(mode !== 'verify-full' && { checkServerIdentity: () => undefined }),
  };
}

function schema(json: string): SqlDatabase['schema'] {
  const time = 'alter_time timestamptz DEFAULT now()';
  const index = (table: string, column: string): string =>
    `CREATE INDEX IF NOT EXISTS idx_${table}_${column} ON ${table} (${column})`;
  return {
    load: [`CREATE TABLE IF NOT EXISTS jids (jid varchar(255) PRIMARY KEY, load ${json} NOT NULL)`],
    return: [
      `CREATE TABLE IF NOT EXISTS salt_returns (
         fun varchar(50) NOT NULL, jid varchar(255) NOT NULL, return ${json} NOT NULL, id varchar(255) NOT NULL,
         success varchar(10) NOT NULL, full_ret ${json} NOT NULL, ${time})`,
      ...['id', 'jid', 'fun'].map((column) => index('salt_returns', column)),
    ],
    event: [
      `CREATE TABLE IF NOT EXISTS salt_events (
         id bigserial UNIQUE, tag varchar(255) NOT NULL, data ${json} NOT NULL, ${time}, master_id varchar(255) NOT NULL)`,
      index('salt_events', 'tag'),
    ],
  };
}
