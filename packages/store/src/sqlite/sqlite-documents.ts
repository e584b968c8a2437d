import type { Documents } from '../documents.ts';
import type { Statements } from './statements.ts';

type Row = { key: string; json: string };

export class SqliteDocuments implements Documents {
  private readonly sql: Statements;

  constructor(sql: Statements) {
    this.sql = sql;
  }

  async get<T>(kind: string, key: string): Promise<T | undefined> {
    const [row] = this.sql.read<Row>('SELECT key, json FROM documents WHERE kind = ? AND key = ?', [kind, key]);
    return row && JSON.parse(row.json);
  }

  async all<T>(kind: string): Promise<Map<string, T>> {
    const rows = this.sql.read<Row>('SELECT key, json FROM documents WHERE kind = ? ORDER BY key', [kind]);
    return new Map(rows.map(({ key, json }) => [key, JSON.parse(json)]));
  }

  async put(kind: string, key: string, document: unknown): Promise<void> {
    await this.sql.write('INSERT OR REPLACE INTO documents VALUES (?, ?, ?)', [kind, key, JSON.stringify(document)]);
  }

  async remove(kind: string, key: string): Promise<void> {
    await this.sql.write('DELETE FROM documents WHERE kind = ? AND key = ?', [kind, key]);
  }
}
