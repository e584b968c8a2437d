import type { Database } from './database.ts';

interface Write {
  run(): unknown;
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

/**
 * Commits all the writes of one turn of the event loop together, so that a burst of returns shares one disk flush.
 * The queue cannot outgrow a turn, and each write's sender waits for it.
 */
export class GroupCommit {
  private readonly database: Database;
  private queue: Write[] = [];

  constructor(database: Database) {
    this.database = database;
  }

  write<T>(run: () => T): Promise<T> {
    return new Promise<T>((resolve, reject) => {
      if (this.queue.length === 0) setImmediate(() => this.flush());
      this.queue.push({ run, resolve, reject });
    });
  }

  flush(): void {
    const writes = this.queue;
    this.queue = [];
    if (writes.length > 0) this.commit(writes);
  }

  private commit(writes: readonly Write[]): void {
    try {
      this.database.exec('BEGIN IMMEDIATE');
      const results = writes.map((write) => write.run());
      this.database.exec('COMMIT');
      for (const [index, write] of writes.entries()) write.resolve(results[index]);
    } catch (error) {
      // After some faults, such as a full disk, SQLite has already rolled back.
      if (this.database.inTransaction) this.database.exec('ROLLBACK');
      if (writes.length === 1) writes[0]?.reject(error);
      // One bad write must not fail its neighbours.
      else for (const write of writes) this.commit([write]);
    }
  }
}
