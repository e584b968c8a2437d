import { type ChildProcess, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, chownSync, existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { listDirIfExists } from '@brine/host';
import { createConnection } from 'mysql2/promise';
import { Client } from 'pg';
import { freePort } from './fleet.ts';
import { waitFor } from './wait.ts';

const NOBODY = 65534;
// PostgreSQL and MariaDB refuse to run as root.
const ACCOUNT = process.geteuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : {};

export function installed(path: string, debianPackage: string) {
  if (!existsSync(path)) throw new Error(`${path} is missing. Run: apt-get install ${debianPackage}`);
  return path;
}

/** A real server in a scratch folder, on a free port of 127.0.0.1. */
export class Server {
  readonly folder = mkdtempSync(join(tmpdir(), 'server-'));
  port = 0;
  output = '';
  private child: ChildProcess | undefined;

  static async create() {
    const server = new Server();
    server.port = await freePort();
    server.own(server.folder);
    return server;
  }

  get pid() {
    return this.child?.pid as number;
  }

  /** Runs a program to its end, as the server's account. */
  prepare(program: string, args: string[]) {
    execFileSync(program, args, { ...ACCOUNT, cwd: this.folder, stdio: 'pipe' });
  }

  /** A certificate for 127.0.0.1 that signs itself. */
  certificate() {
    const [key, cert] = [join(this.folder, 'tls.key'), join(this.folder, 'tls.crt')];
    const subject = ['-subj', '/CN=test', '-addext', 'subjectAltName=IP:127.0.0.1'];
    const type = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes'];
    this.prepare('openssl', ['req', '-x509', ...type, '-days', '2', ...subject, '-keyout', key, '-out', cert]);
    chmodSync(key, 0o600);
    return { key, cert };
  }

  async start(program: string, args: string[], isReady: () => unknown) {
    const child = spawn(program, args, { ...ACCOUNT, cwd: this.folder });
    this.child = child;
    for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (this.output += text));
    await waitFor(program, async () => {
      if (child.exitCode !== null) throw new Error(`${program} exited:\n${this.output}`);
      return (async () => isReady())().catch(() => false);
    });
  }

  async stop(signal: NodeJS.Signals = 'SIGTERM') {
    const { child } = this;
    if (child?.exitCode === null && child.signalCode === null && child.kill(signal)) await once(child, 'exit');
  }

  async close(signal?: NodeJS.Signals) {
    await this.stop(signal);
    rmSync(this.folder, { recursive: true, force: true });
  }

  private own(path: string) {
    if (ACCOUNT.uid) chownSync(path, NOBODY, NOBODY);
  }
}

export const POSTGRES_PASSWORD = 'planted-pg-secret';

export function postgresProgram(name: string) {
  const version = listDirIfExists('/usr/lib/postgresql').at(-1) ?? 'VERSION';
  return installed(`/usr/lib/postgresql/${version}/bin/${name}`, 'postgresql');
}

/** PostgreSQL, with TLS on offer, and a user `salt` who needs a password. It flushes to disk only for a benchmark. */
export async function startPostgres({ fsync = false } = {}) {
  const server = await Server.create();
  const [data, { key, cert }] = [join(server.folder, 'data'), server.certificate()];
  const access = ['-U', 'salt', '--auth-local=trust', '--auth-host=scram-sha-256'];
  server.prepare(postgresProgram('initdb'), ['-D', data, ...access, '-E', 'UTF8', '--no-locale', '--no-sync']);
  const query = async (sql: string, database = 'salt') => {
    const client = new Client({ host: server.folder, port: server.port, user: 'salt', database });
    await client.connect();
    return (await client.query(sql).finally(() => client.end())).rows;
  };
  const options = [
    'listen_addresses=127.0.0.1',
    `fsync=${fsync}`,
    'ssl=on',
    `ssl_cert_file=${cert}`,
    `ssl_key_file=${key}`,
  ];
  const args = ['-D', data, '-p', `${server.port}`, '-k', server.folder, ...options.flatMap((text) => ['-c', text])];
  const start = () => server.start(postgresProgram('postgres'), args, () => query('SELECT 1', 'postgres'));
  await start();
  await query(`ALTER USER salt PASSWORD '${POSTGRES_PASSWORD}'`, 'postgres');
  await query('CREATE DATABASE salt', 'postgres');
  return {
    /** For `store_url`. */
    url: `postgresql://salt:${POSTGRES_PASSWORD}@127.0.0.1:${server.port}/salt`,
    /** For `returner.pgjsonb`. */
    settings: { host: '127.0.0.1', port: server.port, user: 'salt', pass: POSTGRES_PASSWORD },
    cert,
    query,
    pid: () => server.pid,
    /** Locks a table, calls `provoke`, and resolves once a statement with this text waits for it. Gives the way to unlock. */
    async stall(table: string, statement: string, provoke: () => void) {
      const client = new Client({ host: server.folder, port: server.port, user: 'salt', database: 'salt' });
      await client.on('error', () => {}).connect();
      await client.query(`BEGIN; LOCK ${table}`);
      provoke();
      const waiting = `SELECT FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND query LIKE '%${statement}%'`;
      await waitFor(`a wait for ${table}`, async () => (await query(waiting)).length > 0);
      return () => client.end();
    },
    /** As `query`, with no rows until the returner has created its table. */
    rows: (sql: string, database?: string) =>
      query(sql, database).catch((error) => (error.code === '42P01' ? [] : Promise.reject(error))),
    start,
    stop: () => server.stop('SIGINT'),
    close: () => server.close('SIGINT'),
  };
}

/** MariaDB, with TLS on offer. */
export async function startMariadb() {
  const server = await Server.create();
  const [common, { key, cert }] = [['--no-defaults', `--datadir=${server.folder}/data`], server.certificate()];
  const small = ['--innodb-log-file-size=8M', '--innodb-flush-log-at-trx-commit=0'];
  const installer = installed('/usr/bin/mariadb-install-db', 'mariadb-server');
  server.prepare(installer, [...common, ...small, '--auth-root-authentication-method=normal', '--skip-test-db']);
  const socketPath = join(server.folder, 'socket');
  const query = async (sql: string, database = 'salt') => {
    const connection = await createConnection({ socketPath, user: 'root', database, multipleStatements: true });
    return (await connection.query(sql).finally(() => connection.end()))[0] as Record<string, unknown>[];
  };
  const network = [
    '--bind-address=127.0.0.1',
    `--port=${server.port}`,
    `--socket=${socketPath}`,
    '--skip-name-resolve',
  ];
  const args = [...common, ...small, ...network, `--ssl-cert=${cert}`, `--ssl-key=${key}`, '--max-allowed-packet=1M'];
  await server.start('/usr/sbin/mariadbd', args, () => query('SELECT 1', 'mysql'));
  await query("CREATE DATABASE salt; GRANT ALL ON salt.* TO salt@'127.0.0.1' IDENTIFIED BY 'planted-secret'", 'mysql');
  const settings = { host: '127.0.0.1', port: server.port, pass: 'planted-secret' };
  return { settings, cert, query, close: () => server.close('SIGKILL') };
}
