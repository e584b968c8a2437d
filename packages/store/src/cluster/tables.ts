import type { Postgres } from '../postgres/postgres.ts';
import { FeedTable } from './feed-table.ts';
import { KeyTable } from './key-table.ts';
import { MemberTable } from './member-table.ts';
import { RequestTable } from './request-table.ts';
import { CLUSTER_STEPS } from './schema.ts';
import { SessionTable } from './session-table.ts';

/** What masters share, besides the `Store`. */
export class ClusterTables {
  readonly feed: FeedTable;
  readonly members: MemberTable;
  readonly keys: KeyTable;
  readonly sessions: SessionTable;
  readonly requests: RequestTable;
  private readonly db: Postgres;

  private constructor(db: Postgres) {
    this.db = db;
    this.feed = new FeedTable(db);
    this.members = new MemberTable(db);
    this.keys = new KeyTable(db);
    this.sessions = new SessionTable(db);
    this.requests = new RequestTable(db);
  }

  /** Creates the tables, or brings them up to date. */
  static async open(db: Postgres): Promise<ClusterTables> {
    await db.migrate('cluster', CLUSTER_STEPS);
    return new ClusterTables(db);
  }

  /** Calls `read` whenever the feed may have grown. Gives the way to stop. */
  watchFeed(pollMs: number, read: () => Promise<void>): () => void {
    return this.db.watch('feed', pollMs, read);
  }
}
