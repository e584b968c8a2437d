import { UserError } from '@brine/host';
import type { Postgres } from './postgres.ts';

const PATIENCE_MS = 3_600_000;

export type DatabaseReport = {
  readonly url: string;
  readonly schema: string;
  readonly formats: Record<string, number>;
  readonly bytes: number;
  readonly jobs: number;
  readonly returns: number;
};

/** Has the server read every row of every table, which fails where it finds damage. It does not check indexes. */
export function inspectDatabase(postgres: Postgres): Promise<DatabaseReport> {
  return postgres.transaction(async (sql) => {
    const tables = await sql.query<{ name: string; bytes: number }>(
      `SELECT oid::regclass::text AS name, pg_total_relation_size(oid) AS bytes FROM pg_class
       WHERE relkind = 'r' AND relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = current_schema())`,
    );
    const counts = new Map<string, number>();
    for (const { name } of tables) {
      // Without a use for every column, large values would not be fetched.
      const [row] = await sql.query<{ n: number }>(`SELECT count(length(record_send(t))) AS n FROM ${name} AS t`);
      counts.set(name, row?.n ?? 0);
    }
    const [head] = await sql.query('SELECT FROM log_head WHERE seq >= (SELECT coalesce(max(seq), 0) FROM log)');
    if (!head) throw new UserError(`The store ${postgres.name} is damaged: log_head is missing, or behind the log`);
    const formats = await sql.query<{ part: string; version: number }>('SELECT * FROM formats ORDER BY part');
    return {
      url: postgres.name,
      schema: postgres.schema,
      formats: Object.fromEntries(formats.map(({ part, version }) => [part, version])),
      bytes: tables.reduce((total, { bytes }) => total + bytes, 0),
      jobs: counts.get('jobs') ?? 0,
      returns: counts.get('returns') ?? 0,
    };
  }, PATIENCE_MS);
}
