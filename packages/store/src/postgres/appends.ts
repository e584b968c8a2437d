import type { NewEntry } from '../log.ts';
import { isFailedReturn } from '../outcome.ts';
import type { ReturnRecord } from '../store.ts';
import type { Write } from './batches.ts';
import { Blobs, encode, toText } from './columns.ts';
import type { Sql } from './connection.ts';

/** Entries for the log, which are stored only if the return that they come with, if any, is new. */
export interface Append extends Write {
  readonly entries: readonly NewEntry[];
  readonly returned?: Omit<ReturnRecord, 'result'> & { readonly failed: boolean; readonly result: Buffer };
}

export function appendOf(entries: readonly NewEntry[], record?: ReturnRecord): Append {
  const bytes = entries.reduce((total, { body }) => total + body.length, 0);
  if (!record) return { entries, bytes };
  const returned = { ...record, failed: isFailedReturn(record.result), result: encode(record.result) };
  return { entries, returned, row: `${record.jid}/${record.minion}`, bytes: bytes + returned.result.length };
}

/**
 * Numbers come from the one row of `log_head`, whose lock lasts until the commit. So entries become visible in the order
 * of their numbers, which a sequence would not ensure, and a cursor never passes one that commits late. It is all one
 * statement, so that the lock is never held while the server waits for a master.
 */
const APPEND = `
  WITH given AS (
    SELECT * FROM unnest($2::int[], $3::text[], $4::text[], $5::bigint[], $6::boolean[], $7::int[], $8::int[])
      AS given (write, jid, minion, received_at, failed, start, size)
  ), stored AS (
    INSERT INTO returns
    SELECT jid, minion, received_at, failed, substring($1::bytea, start, size) FROM given ORDER BY jid, minion
    ON CONFLICT DO NOTHING RETURNING jid, minion
  ), delivered AS (
    DELETE FROM deliveries USING stored WHERE (deliveries.jid, deliveries.minion) = (stored.jid, stored.minion)
  ), repeated AS (
    SELECT write FROM given WHERE NOT EXISTS (SELECT FROM stored WHERE (jid, minion) = (given.jid, given.minion))
  ), entries AS (
    SELECT *, row_number() OVER (ORDER BY ordinality) AS place
    FROM unnest($9::int[], $10::text[], $11::text[], $12::bigint[], $13::int[], $14::int[])
      WITH ORDINALITY AS entry (write, stream, tag, at, start, size)
    WHERE write NOT IN (SELECT write FROM repeated)
  ), head AS (
    UPDATE log_head SET seq = seq + added.count, bytes = bytes + added.sum
    FROM (SELECT count(*), sum(size) FROM entries) AS added WHERE added.count > 0
    RETURNING seq - added.count AS base, wake('log')
  ), logged AS (
    INSERT INTO log SELECT base + place, stream, tag, at, substring($1::bytea, start, size) FROM entries, head
  )
  SELECT write FROM repeated`;

/** False for each whose return was there already. */
export async function commitAppends(sql: Sql, appends: readonly Append[]): Promise<boolean[]> {
  const returns = appends.flatMap(({ returned }, write) => (returned ? [{ write, ...returned }] : []));
  const entries = appends.flatMap(({ entries }, write) => entries.map((entry) => ({ write, ...entry })));
  const blobs = new Blobs();
  const columns = [
    returns.map(({ write }) => write),
    returns.map(({ jid }) => toText(jid)),
    returns.map(({ minion }) => toText(minion)),
    returns.map(({ receivedAt }) => receivedAt),
    returns.map(({ failed }) => failed),
    ...blobs.add(returns.map(({ result }) => result)),
    entries.map(({ write }) => write),
    entries.map(({ stream }) => stream),
    entries.map(({ tag }) => toText(tag)),
    entries.map(({ at }) => at),
    ...blobs.add(entries.map(({ body }) => body)),
  ];
  const rows = await sql.query<{ write: number }>(APPEND, [blobs.joined(), ...columns]);
  const repeated = new Set(rows.map(({ write }) => write));
  return appends.map((_, write) => !repeated.has(write));
}
