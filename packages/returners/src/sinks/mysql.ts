import { readFileSync } from 'node:fs';
import { type Dict, numberAt } from '@brine/values';
import { type Connection, createConnection, type SslOptions } from 'mysql2/promise';
import { type Origin, Rejection, type Sink, textOf } from './sink.ts';
import { type Row, saltRow, sqlSink } from './sql.ts';

export async function openMysql(settings: Dict, origin: Origin): Promise<Sink> {
  const connection = await createConnection({
    host: textOf(settings, 'host'),
    port: numberAt(settings, 'port') ?? 0,
    database: textOf(settings, 'db'),
    user: textOf(settings, 'user'),
    password: textOf(settings, 'pass'),
    charset: 'utf8mb4',
    ...tlsOptions(settings),
  });
  // The query that is running, or the next, fails with the same error.
  connection.on('error', () => undefined);
  const maxBytes = await largestPacket(connection);
  return sqlSink({
    async query(sql, values) {
      const text = sql.replaceAll('"', '`');
      if (!values) return (await connection.query(text))[0] as Row[];
      // The server would hang up, which looks like an outage.
      const size = values.reduce<number>((total, value) => total + Buffer.byteLength(`${value}`) + 16, text.length);
      if (size > maxBytes) throw new Rejection(`it is larger than the server's max_allowed_packet`);
      return (await connection.execute(text, values))[0] as Row[];
    },
    close: () => connection.end(),
    schema: SCHEMA,
    keepFirstLoad: 'ON DUPLICATE KEY UPDATE jid = jid',
    timestamp: 'FROM_UNIXTIME(FLOOR(? / 1000))',
    row: (item) => saltRow(item, origin, { flags: ['0', '1'], finishJson: escapeAstral }),
    diagnose(error) {
      const { sqlState = '', errno } = error as { sqlState?: string; errno?: number };
      if (sqlState === '42S02') return 'no table';
      return /^2[23]/.test(sqlState) || errno === INCORRECT_VALUE ? 'bad data' : undefined;
    },
  });
}

const INCORRECT_VALUE = 1366;

async function largestPacket(connection: Connection): Promise<number> {
  const [rows] = await connection.query('SELECT @@max_allowed_packet AS size');
  return Number((rows as Row[])[0]?.size);
}

/** Salt's tables are in MySQL's `utf8`, which has no four-byte characters. JSON can spell them another way. */
function escapeAstral(json: string): string {
  return json.replace(/[\ud800-\udfff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16)}`);
}

/** As for MySQL's own clients, `ssl_ca` asks only for its signature: the certificates that MySQL makes name no host. */
function tlsOptions(settings: Dict): { ssl?: SslOptions } {
  const files = ['ca', 'cert', 'key'].filter((part) => settings.has(`ssl_${part}`));
  const contents = files.map((part) => [part, readFileSync(textOf(settings, `ssl_${part}`), 'utf8')]);
  return files.length === 0
    ? {}
    : { ssl: { ...Object.fromEntries(contents), rejectUnauthorized: true, verifyIdentity: !settings.has('ssl_ca') } };
}

const TIME = 'alter_time TIMESTAMP DEFAULT CURRENT_TIMESTAMP';
const SCHEMA = {
  load: ['CREATE TABLE IF NOT EXISTS jids (jid varchar(255) NOT NULL UNIQUE, "load" mediumtext NOT NULL) CHARSET utf8'],
  return: [
    `CREATE TABLE IF NOT EXISTS salt_returns (
       fun varchar(50) NOT NULL, jid varchar(255) NOT NULL, "return" mediumtext NOT NULL, id varchar(255) NOT NULL,
       success varchar(10) NOT NULL, full_ret mediumtext NOT NULL, ${TIME}, KEY (id), KEY (jid), KEY (fun)) CHARSET utf8`,
  ],
  event: [
    `CREATE TABLE IF NOT EXISTS salt_events (
       id BIGINT AUTO_INCREMENT PRIMARY KEY, tag varchar(255) NOT NULL, data mediumtext NOT NULL, ${TIME},
       master_id varchar(255) NOT NULL, KEY (tag)) CHARSET utf8`,
  ],
};
