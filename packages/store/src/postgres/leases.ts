import { randomUUID } from 'node:crypto';
import { errorCode } from '@brine/host';
import type { Postgres } from './postgres.ts';

export interface Lease {
  readonly name: string;
  /** The `id` of the master that has it. */
  readonly member: string;
}

/** Whether a fenced write failed because its lease has moved. */
export function isFencedOff(error: unknown): boolean {
  return errorCode(error) === 'BR001';
}

/**
 * One process's claims to duties that one master at a time must do. Only the database's clock decides when a lease has
 * lapsed. Each new holder gets a new token, which fences the old one's writes off.
 */
export class Leases {
  private readonly postgres: Postgres;
  private readonly member: string;
  /** A master that restarts is a new holder. */
  private readonly process = randomUUID();

  constructor(postgres: Postgres, member: string) {
    this.postgres = postgres;
    this.member = member;
  }

  /**
   * Extends those of the leases that this process has, lapsed or not, and takes those that nobody has ever had. With
   * `mayTakeOver` it also takes those that have lapsed. Gives the token of each that it has now.
   */
  async claim(names: readonly string[], forMs: number, mayTakeOver: boolean): Promise<Map<string, number>> {
    const rows = await this.postgres.urgently<{ name: string; token: number }>(
      `WITH wanted AS (
         SELECT name FROM leases
         WHERE name = ANY ($1::text[]) AND (process = $3 OR ($5 AND expires_at <= clock_timestamp()))
         ORDER BY name FOR UPDATE
       ), kept AS (
         UPDATE leases SET member = $2, process = $3, expires_at = clock_timestamp() + $4::int * interval '1 ms',
           token = CASE process WHEN $3 THEN token ELSE nextval('lease_tokens') END
         WHERE name IN (SELECT name FROM wanted) RETURNING name, token
       ), created AS (
         INSERT INTO leases SELECT name, $2, $3, nextval('lease_tokens'), clock_timestamp() + $4::int * interval '1 ms'
         FROM unnest($1::text[]) AS name WHERE name NOT IN (SELECT name FROM leases) ORDER BY name
         ON CONFLICT DO NOTHING RETURNING name, token
       )
       SELECT * FROM kept UNION ALL SELECT * FROM created`,
      [names, this.member, this.process, Math.ceil(forMs), mayTakeOver],
    );
    return new Map(rows.map(({ name, token }) => [name, token]));
  }

  /** Lets another master take them at once, and wakes those that watch `leases`. */
  async release(names: readonly string[]): Promise<void> {
    await this.postgres.urgently(
      `DELETE FROM leases WHERE name = ANY ($1::text[]) AND process = $2 RETURNING wake('leases')`,
      [names, this.process],
    );
  }

  /** Those that have not lapsed, whoever has them. */
  held(): Promise<Lease[]> {
    return this.postgres.query('SELECT name, member FROM leases WHERE expires_at > clock_timestamp() ORDER BY name');
  }
}
