import type Libsql from 'libsql';
import type { StoreFault } from '../store.ts';
import { type Database, faultOf, storeError } from './database.ts';
import { GroupCommit } from './group-commit.ts';

type Parameter = string | number | Buffer;

/** A database with its prepared statements, whose writes share commits. */
export class Statements {
  onFault = (_: StoreFault): void => {};
  private readonly database: Database;
  private readonly path: string;
  private readonly commits: GroupCommit;
  private readonly prepared = new Map<string, Libsql.Statement>();

  constructor(database: Database, path: string) {
    this.path = path;
    this.database = database;
    this.commits = new GroupCommit(database);
  }

  read<Row>(sql: string, parameters: Parameter[]): Row[] {
    try {
      return this.statement(sql).all(parameters) as Row[];
    } catch (error) {
      return this.fail(error);
    }
  }

  /** Gives the number of rows changed. */
  write(sql: string, parameters: Parameter[]): Promise<number> {
    return this.atomically(() => this.change(sql, parameters));
  }

  /** All that `steps` changes is stored, or nothing. It may be run more than once. */
  atomically<T>(steps: () => T): Promise<T> {
    return this.commits.write(steps).catch((error) => this.fail(error));
  }

  /** For use within `atomically`. Gives the number of rows changed. */
  change(sql: string, parameters: Parameter[]): number {
    return this.statement(sql).run(parameters).changes;
  }

  close(): void {
    this.commits.flush();
    try {
      // The driver closes lazily, and would leave recent commits in the side file.
      this.database.exec('PRAGMA wal_checkpoint(PASSIVE)');
    } catch {
      // They are as safe there.
    }
    this.database.close();
  }

  private fail(error: unknown): never {
    const fault = faultOf(error);
    if (!fault) throw error;
    this.onFault(fault);
    throw storeError('use', this.path, error);
  }

  private statement(sql: string): Libsql.Statement {
    const statement = this.prepared.get(sql) ?? this.database.prepare(sql);
    this.prepared.set(sql, statement);
    return statement;
  }
}
