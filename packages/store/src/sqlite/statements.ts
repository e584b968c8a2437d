import type Libsql from 'libsql';
import type { Database } from './database.ts';
import { GroupCommit } from './group-commit.ts';

type Parameter = string | number | Buffer;

/** A database with its prepared statements, whose writes share commits. */
export class Statements {
  private readonly database: Database;
  private readonly commits: GroupCommit;
  private readonly prepared = new Map<string, Libsql.Statement>();

  constructor(database: Database) {
    this.database = database;
    this.commits = new GroupCommit(database);
  }

  read<Row>(sql: string, parameters: Parameter[]): Row[] {
    return this.statement(sql).all(parameters) as Row[];
  }

  /** Gives the number of rows changed. */
  write(sql: string, parameters: Parameter[]): Promise<number> {
    return this.atomically(() => this.change(sql, parameters));
  }

  /** All that `steps` changes is stored, or nothing. It may be run more than once. */
  atomically<T>(steps: () => T): Promise<T> {
    return this.commits.write(steps);
  }

  /** For use within `atomically`. Gives the number of rows changed. */
  change(sql: string, parameters: Parameter[]): number {
    return this.statement(sql).run(parameters).changes;
  }

  close(): void {
    this.commits.flush();
    this.database.close();
  }

  private statement(sql: string): Libsql.Statement {
    const statement = this.prepared.get(sql) ?? this.database.prepare(sql);
    this.prepared.set(sql, statement);
    return statement;
  }
}
