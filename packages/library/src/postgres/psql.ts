import { join } from 'node:path';
import { type RunResult, which } from '@brine/host';
import { type Args, CommandError, type Context } from '@brine/plugin';
import { Dict, dict, str, truthy } from '@brine/values';
import { optionalText } from '../accounts/params.ts';
import { Complaints, option } from '../accounts/tools.ts';
import { runProgramAs } from '../cmd/run-as.ts';
import { literal, parseCsv, type Row } from './sql.ts';

export const unset = optionalText(null);

/** What most functions take, in this order. `runas` comes later. */
export const serverParams = { user: unset, host: unset, port: unset, maintenance_db: unset, password: unset };
export const connectionParams = { ...serverParams, runas: unset };
export type Connection = Partial<Args<typeof connectionParams>>;

export function setting(context: Context, key: string): string | null {
  const value = context.call('config.option', [`postgres.${key}`]);
  return truthy(value) ? str(value) : null;
}

export function findProgram(context: Context, name: string): string | undefined {
  const folder = setting(context, 'bins_dir');
  return (folder && which(join(folder, name))) || which(name);
}

export function needsPsql(context: Context): string | undefined {
  return findProgram(context, 'psql') ? undefined : 'psql was not found. Install it, or set postgres.bins_dir';
}

const SCRIPT_ERROR = 3;

/** A server, through `psql`. Statements go by its input and the password by its environment: `ps` shows neither. */
export class Psql extends Complaints {
  private readonly connection: Connection;

  constructor(context: Context, connection: Connection) {
    super(context);
    this.connection = connection;
  }

  /** Whether a query has failed, other than because its database does not exist and so holds nothing. */
  get isInDoubt(): boolean {
    return this.hasFailed && !/FATAL: +database ".*" does not exist/.test(this.explain(''));
  }

  /** Runs statements in order, and stops at the first that fails. */
  execute(statements: readonly string[], database?: string): boolean {
    return this.judge('psql', this.run(statements, database));
  }

  /** All of the statements take effect, or none. */
  transact(statements: readonly string[], database?: string): boolean {
    return this.execute(['BEGIN', ...statements, 'COMMIT'], database);
  }

  /** As in Salt, a query that fails gives no rows; `hasFailed` tells the difference. */
  table(
    query: string,
    { write = false, database }: { write?: boolean; database?: string } = {},
  ): Map<string, string>[] {
    const copy = `COPY (${query}\n) TO STDOUT WITH CSV HEADER`;
    const result = this.run(write ? ['BEGIN READ WRITE', copy, 'COMMIT'] : [copy], database);
    return this.judge('psql', result) ? parseCsv(result.stdout) : [];
  }

  rows(query: string, database?: string): Row[] {
    return this.table(query, { database }).map((row) => Object.fromEntries(row));
  }

  /** Each row under the value of its `key` column. */
  index(query: string, key: string, keepKey = false): Dict {
    const entry = (row: Row) => [row[key] ?? '', dict(keepKey ? row : { ...row, [key]: undefined })] as const;
    return new Dict(this.rows(query).map(entry));
  }

  private run(statements: readonly string[], database?: string): RunResult {
    const given = (key: keyof Connection, name: string = key): string | null =>
      this.connection[key] ?? setting(this.context, name);
    const program = findProgram(this.context, 'psql');
    if (!program) throw new CommandError('psql was not found');
    const host = given('host');
    const password = given('password', 'pass');
    const args = [
      ...['--no-psqlrc', '--no-password', '--quiet', '--set=ON_ERROR_STOP=1', '--set=VERBOSITY=terse'],
      ...option('--username', given('user')),
      ...option('--host', host),
      ...option('--port', given('port')),
    ];
    const result = runProgramAs(program, args, {
      user: this.connection.runas ?? (!host || host.startsWith('/') ? 'postgres' : null),
      env: {
        // As an argument, a name that holds `=` would be read as connection settings.
        PGDATABASE: database ?? given('maintenance_db') ?? 'postgres',
        PGCLIENTENCODING: 'UTF8',
        PGDATESTYLE: 'ISO, MDY',
        ...(password !== null && { PGPASSWORD: password }),
      },
      // Within a literal, nothing in a statement can be taken for one of psql's own commands.
      input: statements.map((statement) => `SELECT ${literal(statement)} \\gexec\n`).join(''),
      timeoutSeconds: Number(setting(this.context, 'timeout')) || undefined,
    });
    // Salt passes its statement as an argument, for which psql's status after an error is 1.
    return result.status === SCRIPT_ERROR ? { ...result, status: 1 } : result;
  }
}
