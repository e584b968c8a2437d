import type { Postgres } from '../postgres/postgres.ts';

export interface MemberIdentity {
  readonly id: string;
  /** Differs with each start of the daemon. */
  readonly run: string;
  readonly host: string;
  readonly version: string;
}

/** Times are milliseconds, on the database's clock. */
export interface MemberRow extends MemberIdentity {
  readonly startedAt: number;
  readonly seenAt: number;
  readonly silentMs: number;
  /** Those that are connected to it. */
  readonly minions: number;
}

/** The masters of a cluster. One that stops removes itself; one that dies stays listed. */
export class MemberTable {
  private readonly db: Postgres;

  constructor(db: Postgres) {
    this.db = db;
  }

  /** Shows that a member is alive. False if another run has its id, and has been heard from within `takeOverMs`. */
  async beat({ id, run, host, version }: MemberIdentity, minions: number, takeOverMs: number): Promise<boolean> {
    const held = await this.db.urgently(
      `INSERT INTO cluster_members AS old VALUES ($1, $2, $3, $4, cluster_now(), cluster_now(), $5)
       ON CONFLICT (id) DO UPDATE SET run = $2, host = $3, version = $4, seen_at = excluded.seen_at, minions = $5,
         started_at = CASE WHEN old.run = $2 THEN old.started_at ELSE excluded.started_at END
       WHERE old.run = $2 OR abs(excluded.seen_at - old.seen_at) > $6
       RETURNING id`,
      [id, run, host, version, minions, takeOverMs],
    );
    return held.length > 0;
  }

  all(): Promise<MemberRow[]> {
    return this.db.urgently<MemberRow>(
      `SELECT id, run, host, version, started_at AS "startedAt", seen_at AS "seenAt",
         cluster_now() - seen_at AS "silentMs", minions
       FROM cluster_members ORDER BY id`,
    );
  }

  /** Removes a member only if it has been silent for that long. */
  async forget(id: string, silentMs: number): Promise<boolean> {
    const sql = 'DELETE FROM cluster_members WHERE id = $1 AND seen_at < cluster_now() - $2 RETURNING id';
    return (await this.db.query(sql, [id, silentMs])).length > 0;
  }

  async remove(run: string): Promise<void> {
    await this.db.urgently('DELETE FROM cluster_members WHERE run = $1', [run]);
  }
}
