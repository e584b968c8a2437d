import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { runProgram, which } from '@brine/host';
import { type Args, CommandError, type Context, param } from '@brine/plugin';
import { str, truthy } from '@brine/values';
import { optionalText } from '../accounts/params.ts';

const unset = optionalText(null);

/** Salt's `**connection_args`. Each defaults to the option of the same name under `mysql.`. */
export const connectionParams = {
  connection_args: param.ignoredKeywords(),
  connection_host: unset,
  connection_port: unset,
  connection_user: unset,
  connection_pass: unset,
  connection_db: unset,
  connection_unix_socket: unset,
  connection_default_file: unset,
  connection_default_group: unset,
  /** Text always travels as UTF-8, which holds whatever another character set could. */
  connection_charset: unset,
  client_flags: param.unsupported([], 'the command-line client takes no protocol flags'),
};

export type Connection = Args<typeof connectionParams>;
type Setting = 'host' | 'port' | 'user' | 'pass' | 'db' | 'unix_socket' | 'default_file' | 'default_group';

export type Row = Record<string, string | undefined>;

/** The server's refusal, or the client's failure to reach it, in Salt's words. */
export class MysqlError extends CommandError {
  readonly code: number;
  constructor(code: number, message: string) {
    super(`MySQL Error ${code}: ${message}`);
    this.code = code;
  }
}

const ESCAPES: Readonly<Record<string, string>> = { '0': '\0', n: '\n', t: '\t', '\\': '\\' };

export function literal(text: string): string {
  return `'${text.replace(/['\\]/g, '$&$&').replaceAll('\0', '\\0')}'`;
}

export function identifier(name: string): string {
  return `\`${name.replaceAll('`', '``')}\``;
}

const findClient = (): string | undefined => which('mariadb') ?? which('mysql');

export const needsClient = (): string | undefined =>
  findClient() ? undefined : 'No mariadb or mysql client installed.';

/** `literal` relies on backslashes. */
const PREAMBLE = "SET SESSION sql_mode = REPLACE(@@sql_mode, 'NO_BACKSLASH_ESCAPES', '')";
/** Binary mode turns off the client's own commands, such as `system`. */
const CLIENT_FLAGS = ['--batch', '--binary-mode', '--local-infile=0', '--default-character-set=utf8mb4'];
const ACCESS_DENIED = 1045;

/** A server, through its client. Statements go by its input and credentials by a private file: `ps` shows neither. */
export class Mysql {
  private readonly context: Context;
  private connection: Connection;
  private knownVersion: string | undefined;

  constructor(context: Context, connection: Connection) {
    this.context = context;
    this.connection = connection;
  }

  version(): string {
    this.knownVersion ??= this.run('SELECT VERSION() AS version')[0]?.version ?? '';
    return this.knownVersion;
  }

  isMariadb(): boolean {
    return this.version().includes('MariaDB');
  }

  /** A state that sets the password of the account that it connects as must still get in on its second run. */
  fallBackTo(password: string | null): void {
    try {
      if (password !== null) this.version();
    } catch (error) {
      if (!(error instanceof MysqlError) || error.code !== ACCESS_DENIED) throw error;
      this.connection = { ...this.connection, connection_pass: password };
    }
  }

  /** Runs statements in order until one fails, which throws. At most one of them may give rows. */
  run(...statements: string[]): Row[] {
    const program = findClient();
    if (!program) throw new CommandError('No mariadb or mysql client installed.');
    const folder = mkdtempSync(join(tmpdir(), 'brine-'));
    try {
      const options = join(folder, 'client.cnf');
      writeFileSync(options, this.optionFile(), { mode: 0o600 });
      const input = [PREAMBLE, ...statements].map((statement) => `${statement};\n`).join('');
      const { status, stdout, stderr } = runProgram(program, [`--defaults-file=${options}`, ...CLIENT_FLAGS], {
        input,
      });
      if (status !== 0) throw failure(stderr);
      return parseRows(stdout);
    } finally {
      rmSync(folder, { recursive: true, force: true });
    }
  }

  /** As in Salt, a default file that the call names takes the place of the minion's options. */
  private setting(key: Setting): string | null {
    const given = this.connection[`connection_${key}`];
    if (given !== null || this.connection.connection_default_file !== null) return given;
    const configured = this.context.call('config.option', [`mysql.${key}`]);
    return truthy(configured) ? str(configured) : null;
  }

  private optionFile(): string {
    if ((this.setting('default_group') ?? 'client') !== 'client') {
      throw new CommandError("A default group other than 'client' is not supported");
    }
    const [file, socket, port] = [this.setting('default_file'), this.setting('unix_socket'), this.setting('port')];
    if (file?.includes('\n')) throw new CommandError('The name of the default file cannot hold a line break');
    const options = {
      host: socket ? 'localhost' : this.setting('host'),
      port,
      socket,
      // For localhost the client would use its socket, whatever the port.
      protocol: socket ? 'socket' : port && 'tcp',
      user: this.setting('user'),
      password: this.setting('pass'),
      database: this.setting('db'),
    };
    const quote = (value: string): string => `"${value.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;
    const lines = Object.entries(options).flatMap(([key, value]) => (value ? `${key}=${quote(value)}` : []));
    return `${[...(file ? [`!include ${file}`] : []), '[client]', ...lines].join('\n')}\n`;
  }
}

/** The client may echo the failed statement, and a syntax error quotes it. Either could show a password. */
function failure(stderr: string): CommandError {
  const [, code, message = ''] = [...stderr.matchAll(/^ERROR (\d+)[^:\n]*: (.*)/gm)].at(-1) ?? [];
  if (code) return new MysqlError(Number(code), message.replace(/ near '.*/, ''));
  return new CommandError(`The MySQL client failed: ${stderr.trim().split('\n').at(-1)}`);
}

function parseRows(output: string): Row[] {
  const [header = [], ...rows] = output
    .split('\n')
    .slice(0, -1)
    .map((line) => line.split('\t').map((field) => field.replace(/\\([0nt\\])/g, (_, key) => ESCAPES[key] ?? '')));
  return rows.map((row) => Object.fromEntries(header.map((column, index) => [column, row[index]])));
}

export const firstColumn = (rows: readonly Row[]): string[] => rows.map((row) => Object.values(row)[0] ?? '');
