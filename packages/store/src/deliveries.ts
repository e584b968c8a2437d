import type { Dict } from '@brine/values';

/** What one minion is still owed of a job that waits for it. It ends when that minion's return is stored. */
export interface Delivery {
  readonly minion: string;
  /** Milliseconds since the epoch. */
  readonly deadline: number;
  /** Whether the minion may have started the job. */
  readonly isTaken: boolean;
  /** Whether `expire` has ruled the job out. */
  readonly isExpired: boolean;
}

export interface Deliveries {
  of(jid: string): Promise<Delivery[]>;
  /** Rules out those that are overdue and not taken, so that no clock that is set back can revive them. */
  expire(jid: string, now: number): Promise<void>;
  /**
   * Marks and gives the publications that a minion must start now, oldest first. `open` are the jids that it already
   * has; any other that it once took never reached it.
   */
  take(minion: string, open: ReadonlySet<string>, now: number): Promise<Dict[]>;
  /** Cancels all that waits for each minion that `isGone`. */
  cancel(isGone: (minion: string) => boolean): Promise<void>;
}
