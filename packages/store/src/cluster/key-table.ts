import { isDeepStrictEqual } from 'node:util';
import { idsInFolders, type KeyEdit, keysOf, type MinionKeys } from '../key-draft.ts';
import type { KeyStore } from '../key-store.ts';
import type { Sql } from '../postgres/connection.ts';

const PAGE_ROWS = 1000;

type Row = { id: string; keys: MinionKeys };

/** Minions' public keys in a cluster. Each master keeps a copy in its key folders. */
export class KeyTable {
  private readonly db: Sql;

  constructor(db: Sql) {
    this.db = db;
  }

  /** Ids without a key are left out. */
  async of(ids: readonly string[]): Promise<Map<string, MinionKeys>> {
    const rows = await this.db.query<Row>('SELECT id, keys FROM minion_keys WHERE id = ANY($1)', [ids]);
    return new Map(rows.map(({ id, keys }) => [id, keys]));
  }

  async ids(): Promise<string[]> {
    return (await this.db.query<Pick<Row, 'id'>>('SELECT id FROM minion_keys')).map(({ id }) => id);
  }

  /**
   * Makes each edit whose `before` still holds, and gives the ids of those. If that takes an accepted key away, its
   * session ends, and `newSalt` replaces the key of publications in the same transaction.
   */
  async edit(edits: readonly KeyEdit[], newSalt: string | undefined): Promise<Set<string>> {
    const [row] = await this.db.query<{ edited: string[] }>('SELECT cluster_edit_keys($1, $2) AS edited', [
      JSON.stringify(edits.filter(isStorable)),
      newSalt ?? null,
    ]);
    return new Set(row?.edited);
  }

  /** Adds the keys in a master's folders. An id for which the cluster has other keys keeps those, and is a conflict. */
  async import(folders: KeyStore): Promise<{ added: number; conflicts: string[] }> {
    const ids = idsInFolders(folders);
    const outcome = { added: 0, conflicts: [] as string[] };
    for (const page of pagesOf(ids)) {
      const edits = page.map((id) => ({ id, before: {}, after: keysOf(folders, id) }));
      outcome.added += (await this.edit(edits, undefined)).size;
      const stored = await this.of(page);
      outcome.conflicts.push(
        ...edits.filter(({ id, after }) => !isDeepStrictEqual(stored.get(id), after)).map(({ id }) => id),
      );
    }
    return outcome;
  }
}

/** PostgreSQL takes no NUL in text, and one such key must not fail the edits beside it. */
function isStorable({ after }: KeyEdit): boolean {
  return !Object.values(after).some((pem) => pem.includes('\0'));
}

function pagesOf(ids: readonly string[]): string[][] {
  const count = Math.ceil(ids.length / PAGE_ROWS);
  return Array.from({ length: count }, (_, page) => ids.slice(page * PAGE_ROWS, (page + 1) * PAGE_ROWS));
}
