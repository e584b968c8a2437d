import type { Postgres } from '../postgres/postgres.ts';

/** It holds no key: that follows from the salt and the master's private key. Times are on the database's clock. */
export interface SessionRow {
  readonly id: string;
  readonly fingerprint: string;
  readonly salt: string;
  /** In milliseconds. */
  readonly startedAt: number;
  /** The minion's clock less the database's, in seconds. Null until its first request. */
  readonly clockOffset: number | null;
}

const COLUMNS = 'id, fingerprint, salt, started_at AS "startedAt", clock_offset AS "clockOffset"';

/** Minions' sessions. Rows are locked in the order of their ids, so that two masters cannot deadlock. */
export class SessionTable {
  private readonly db: Postgres;

  constructor(db: Postgres) {
    this.db = db;
  }

  async of(ids: readonly string[]): Promise<Map<string, SessionRow>> {
    return byId(await this.db.query<SessionRow>(`SELECT ${COLUMNS} FROM minion_sessions WHERE id = ANY($1)`, [ids]));
  }

  /** Starts a session for each id that has none under this fingerprint, or one that began before `since`. */
  async open(fingerprints: ReadonlyMap<string, string>, since: number): Promise<Map<string, SessionRow>> {
    const ids = [...fingerprints.keys()];
    await this.db.query(
      `INSERT INTO minion_sessions AS old (id, fingerprint) SELECT * FROM unnest($1::text[], $2::text[]) ORDER BY 1
       ON CONFLICT (id) DO UPDATE
       SET fingerprint = excluded.fingerprint, salt = excluded.salt, started_at = excluded.started_at, clock_offset = NULL
       WHERE old.fingerprint <> excluded.fingerprint OR old.started_at < $3`,
      [ids, [...fingerprints.values()], since],
    );
    return this.of(ids);
  }

  /** The first offset that any master proposes for a session holds. Gives those, by salt; none for an ended session. */
  async agreeOnClocks(
    proposals: readonly { id: string; salt: string; offset: number }[],
  ): Promise<Map<string, number>> {
    const rows = await this.db.query<{ salt: string; clock_offset: number }>(
      `UPDATE minion_sessions AS old SET clock_offset = coalesce(old.clock_offset, given.offset)
       FROM (
         SELECT id, proposed.offset FROM minion_sessions
         JOIN jsonb_to_recordset($1) AS proposed (id text, salt text, "offset" float8) USING (id, salt)
         ORDER BY id FOR UPDATE OF minion_sessions
       ) AS given
       WHERE old.id = given.id RETURNING salt, clock_offset`,
      [JSON.stringify(proposals)],
    );
    return new Map(rows.map((row) => [row.salt, row.clock_offset]));
  }

  async end(id: string, salt: string): Promise<void> {
    await this.db.query('DELETE FROM minion_sessions WHERE id = $1 AND salt = $2', [id, salt]);
  }
}

function byId(rows: readonly SessionRow[]): Map<string, SessionRow> {
  return new Map(rows.map((row) => [row.id, row]));
}
