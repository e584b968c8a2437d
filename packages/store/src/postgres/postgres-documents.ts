import type { Documents } from '../documents.ts';
import { Batches, type Write } from './batches.ts';
import { fromText, toText } from './columns.ts';
import type { Postgres } from './postgres.ts';

type Row = { key: string; json: string };

interface Change extends Write {
  readonly kind: string;
  readonly key: string;
  /** Null removes the document. */
  readonly json: string | null;
}

export class PostgresDocuments implements Documents {
  private readonly postgres: Postgres;
  private readonly fence: string;
  readonly changes: Batches<Change>;

  /** Documents change only while the SQL condition `fence` holds. */
  constructor(postgres: Postgres, fence = 'true') {
    this.postgres = postgres;
    this.fence = fence;
    this.changes = new Batches(postgres, (changes) => this.commit(changes));
  }

  async get<T>(kind: string, key: string): Promise<T | undefined> {
    const text = 'SELECT json FROM documents WHERE kind = $1 AND key = $2';
    const [row] = await this.postgres.query<Row>(text, [toText(kind), toText(key)]);
    return row && JSON.parse(row.json);
  }

  async all<T>(kind: string): Promise<Map<string, T>> {
    const text = 'SELECT key, json FROM documents WHERE kind = $1 ORDER BY key';
    return byKey(await this.postgres.query<Row>(text, [toText(kind)]));
  }

  /**
   * Gives a function that reads the documents which were put since its last call, by any master: at first all, and
   * later sometimes one again. Its mark is the oldest transaction that was still open, so none that commits late is missed.
   */
  reader<T>(kind: string): () => Promise<Map<string, T>> {
    let since = '0';
    return async () => {
      const rows = await this.postgres.query<Partial<Row> & { mark: string }>(
        `SELECT mark::text, key, json FROM pg_snapshot_xmin(pg_current_snapshot()) AS mark
         LEFT JOIN documents ON kind = $1 AND writer >= $2::xid8`,
        [toText(kind), since],
      );
      since = rows[0]?.mark ?? since;
      return byKey(rows.filter((row): row is Row & { mark: string } => typeof row.key === 'string'));
    };
  }

  put(kind: string, key: string, document: unknown): Promise<void> {
    return this.change(kind, key, JSON.stringify(document));
  }

  remove(kind: string, key: string): Promise<void> {
    return this.change(kind, key, null);
  }

  private async change(kind: string, key: string, json: string | null): Promise<void> {
    const row = `${kind}\0${key}`;
    await this.changes.add({ kind: toText(kind), key: toText(key), json, row, bytes: json?.length ?? 0 });
  }

  private async commit(changes: readonly Change[]): Promise<undefined> {
    await this.postgres.query(
      `WITH given AS (SELECT * FROM unnest($1::text[], $2::text[], $3::text[]) AS given (kind, key, json) WHERE ${this.fence}),
       removed AS (DELETE FROM documents WHERE (kind, key) IN (SELECT kind, key FROM given WHERE json IS NULL))
       INSERT INTO documents SELECT * FROM given WHERE json IS NOT NULL ORDER BY kind, key
       ON CONFLICT (kind, key) DO UPDATE SET json = excluded.json, writer = excluded.writer`,
      [changes.map(({ kind }) => kind), changes.map(({ key }) => key), changes.map(({ json }) => json)],
    );
  }
}

function byKey<T>(rows: readonly Row[]): Map<string, T> {
  return new Map(rows.map(({ key, json }) => [fromText(key), JSON.parse(json)]));
}
