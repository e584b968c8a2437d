export interface NewEntry {
  readonly stream: string;
  readonly tag: string;
  /** Milliseconds since the epoch. */
  readonly at: number;
  readonly body: Buffer;
}

export interface LogEntry extends NewEntry {
  /** Grows with each entry, and is never used twice. */
  readonly seq: number;
}

export interface Cursor {
  readonly stream: string;
  readonly follower: string;
  /** The last entry that the follower is done with. */
  readonly seq: number;
}

/** Durable streams of entries, each read by followers at their own pace. */
export interface Log {
  append(entries: readonly NewEntry[]): Promise<void>;
  /** The next entries. They stop after the one that reaches `maxBytes`. */
  read(stream: string, after: number, limits: { maxEntries: number; maxBytes: number }): Promise<LogEntry[]>;
  /** At most how many entries come after this one, and the time of the first. Undefined if none does. */
  backlog(stream: string, after: number): Promise<{ count: number; at: number } | undefined>;
  /** Gives the follower's position. A new follower starts at the end. */
  follow(stream: string, follower: string): Promise<number>;
  advance(cursor: Cursor): Promise<void>;
  /** Forgets a follower, and gives the number of entries that it had not reached. */
  unfollow(stream: string, follower: string): Promise<number>;
  /** Forgets the followers of every stream that has no entries. */
  forgetEmptyStreams(): Promise<void>;
  cursors(): Promise<Cursor[]>;
  /** Removes up to `limit` entries that no follower still needs. Gives the count. */
  trim(limit: number): Promise<number>;
  /** Removes up to `limit` of the oldest entries, needed or not, while one is older or the log is larger than this. */
  evict(bounds: { before: number; maxBytes: number }, limit: number): Promise<Omit<LogEntry, 'body'>[]>;
  bytes(): Promise<number>;
}
