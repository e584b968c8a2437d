import { createHash } from 'node:crypto';
import { errorCode } from '@brine/host';
import type { Sql } from './connection.ts';

const NO_SUCH_TABLE = '42P01';

/** The format of one part of the schema, or 0 before it is created. Throws for one that is too new. */
export async function formatOf(sql: Sql, part: string, newest: number): Promise<number> {
  const [{ version = 0 } = {}] = await sql
    .query<{ version: number }>('SELECT version FROM formats WHERE part = $1', [part])
    .catch((error) => (errorCode(error) === NO_SUCH_TABLE ? [] : Promise.reject(error)));
  if (version <= newest) return version;
  throw new Error(`its '${part}' tables have format ${version}, and this release of Brine reads up to ${newest}`);
}

/** For use within a transaction. Masters that start together take turns, and all but the first find nothing to do. */
export async function migrate(sql: Sql, schema: string, part: string, steps: readonly string[]): Promise<void> {
  const lock = createHash('sha256').update(schema).digest().readInt32BE();
  await sql.query(`SET LOCAL statement_timeout = 0; SELECT pg_advisory_xact_lock(${lock})`);
  // With IF NOT EXISTS, a role that owns the schema would still need the right to create one.
  const schemas = await sql.query('SELECT FROM pg_namespace WHERE nspname = $1', [schema]);
  if (schemas.length === 0) await sql.query(`CREATE SCHEMA "${schema}"`);
  await sql.query(
    `CREATE TABLE IF NOT EXISTS formats (part text PRIMARY KEY, version integer NOT NULL);
     CREATE OR REPLACE FUNCTION wake(topic text) RETURNS void LANGUAGE sql AS 'SELECT pg_notify(current_schema(), topic)'`,
  );
  for (const step of steps.slice(await formatOf(sql, part, steps.length))) await sql.query(step);
  const record = 'INSERT INTO formats VALUES ($1, $2) ON CONFLICT (part) DO UPDATE SET version = $2';
  await sql.query(record, [part, steps.length]);
}
