import type { Postgres } from '../postgres/postgres.ts';

const TRIM_ROWS = 20_000;

/** Minions' recent requests that have an effect, so that a repeat has none on another master. */
export class RequestTable {
  private readonly db: Postgres;

  constructor(db: Postgres) {
    this.db = db;
  }

  /**
   * Takes each request that is new, or that a master has left unanswered and is now silent for `deadAfterMs`. Gives
   * the others, with their answer if there is one yet.
   */
  async take(keys: readonly string[], run: string, deadAfterMs: number): Promise<Map<string, Buffer | undefined>> {
    const taken = await this.db.query<{ key: string }>(
      `INSERT INTO minion_requests AS old (key, run) SELECT DISTINCT unnest($1::text[]), $2 ORDER BY 1
       ON CONFLICT (key) DO UPDATE SET run = $2, taken_at = excluded.taken_at
       WHERE old.answer IS NULL AND (old.run = $2 OR NOT EXISTS (
         SELECT FROM cluster_members WHERE run = old.run AND seen_at > excluded.taken_at - $3))
       RETURNING key`,
      [keys, run, deadAfterMs],
    );
    const others = new Map<string, Buffer | undefined>(keys.map((key) => [key, undefined]));
    for (const { key } of taken) others.delete(key);
    if (others.size === 0) return others;
    const answered = await this.db.query<{ key: string; answer: Buffer }>(
      'SELECT key, answer FROM minion_requests WHERE key = ANY($1) AND answer IS NOT NULL',
      [[...others.keys()]],
    );
    for (const { key, answer } of answered) others.set(key, answer);
    return others;
  }

  /** A request without an answer has failed, and is free to be tried again. */
  async settle(answers: ReadonlyMap<string, Buffer | null>, run: string): Promise<void> {
    await this.db.query(
      `UPDATE minion_requests AS old SET answer = given.answer, run = ''
       FROM unnest($1::text[], $2::bytea[]) AS given (key, answer) WHERE old.key = given.key AND old.run = $3`,
      [[...answers.keys()], [...answers.values()], run],
    );
  }

  async trim(ageMs: number): Promise<void> {
    const sql = `WITH removed AS (
        DELETE FROM minion_requests WHERE key IN (
          SELECT key FROM minion_requests WHERE taken_at < (SELECT cluster_now() - $1)
          LIMIT ${TRIM_ROWS} FOR UPDATE SKIP LOCKED)
        RETURNING 1)
      SELECT count(*) FROM removed`;
    for (let count = TRIM_ROWS; count === TRIM_ROWS; ) {
      count = (await this.db.query<{ count: number }>(sql, [ageMs]))[0]?.count ?? 0;
    }
  }
}
