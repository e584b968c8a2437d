import type { Postgres } from '../postgres/postgres.ts';

/** Times are milliseconds since the epoch, on the database's clock. */
export interface FeedHead {
  /** Tells this cluster from any other, or from an earlier one of the same name. */
  readonly uuid: string;
  readonly seq: number;
  /** With the master's private key, it gives the key that encrypts publications. */
  readonly keySalt: string;
  readonly keyAgeMs: number;
}

export interface FeedRow {
  readonly seq: number;
  /** The row before this one. A reader that was elsewhere has missed something. */
  readonly previous: number;
  readonly messages: Buffer | null;
  /** Minions whose keys have changed. */
  readonly keyIds: string[] | null;
  /** Replaces the head's from this row on. */
  readonly keySalt: string | null;
}

const PAGE = { rows: 256, bytes: 8 * 1024 * 1024 };

/** What the members of a cluster tell each other, in one order for all. */
export class FeedTable {
  private readonly db: Postgres;

  constructor(db: Postgres) {
    this.db = db;
  }

  /** The first master to call this sets the cluster's key. Gives the fingerprint that holds. */
  async agreeOnMasterKey(fingerprint: string): Promise<string> {
    const sql = 'UPDATE cluster_head SET master_key = coalesce(master_key, $1) RETURNING master_key';
    const [row] = await this.db.query<{ master_key: string }>(sql, [fingerprint]);
    return row?.master_key ?? '';
  }

  async head(): Promise<FeedHead> {
    const [head] = await this.db.query<FeedHead>(
      'SELECT uuid, seq, key_salt AS "keySalt", cluster_now() - rotated_at AS "keyAgeMs" FROM cluster_head',
    );
    return head as FeedHead;
  }

  async append(messages: Buffer): Promise<void> {
    await this.db.urgently('SELECT cluster_append($1, NULL, NULL)', [messages]);
  }

  /** False if another master has replaced `salt` first. */
  async rotate(salt: string, newSalt: string): Promise<boolean> {
    const rotated = await this.db.query(
      'SELECT cluster_append(NULL, NULL, $2) FROM (SELECT FROM cluster_head WHERE key_salt = $1 FOR UPDATE) AS same',
      [salt, newSalt],
    );
    return rotated.length > 0;
  }

  /** The next rows, the number of the newest that there is, and the time. */
  async read(after: number): Promise<{ rows: FeedRow[]; newest: number; now: number }> {
    const found = await this.db.urgently<FeedRow & { newest: number; now: number }>(
      `SELECT head.seq AS newest, cluster_now() AS now, page.seq, previous, messages,
         key_ids AS "keyIds", page.key_salt AS "keySalt"
       FROM cluster_head AS head LEFT JOIN (
         SELECT *, sum(size) OVER (ORDER BY seq) - size AS bytes_before
         FROM (
           SELECT *, coalesce(octet_length(messages), 0) AS size
           FROM cluster_feed WHERE seq > $1 ORDER BY seq LIMIT ${PAGE.rows}
         ) AS following
       ) AS page ON bytes_before < ${PAGE.bytes}
       ORDER BY page.seq`,
      [after],
    );
    const { newest = 0, now = 0 } = found[0] ?? {};
    return { rows: found.filter(({ seq }) => seq !== null), newest, now };
  }

  /** The newest row stays, to show a reader that it has missed the others. */
  async trim(ageMs: number): Promise<void> {
    await this.db.query(
      'DELETE FROM cluster_feed WHERE seq < (SELECT least(seq, (cluster_now() - $1)::bigint) FROM cluster_head)',
      [ageMs],
    );
  }
}
