import { UserError } from '@brine/host';
import type { Dict } from '@brine/values';
import type { Deliveries } from './deliveries.ts';
import type { Documents } from './documents.ts';
import type { Log, NewEntry } from './log.ts';
import type { Postgres } from './postgres/postgres.ts';

export interface JobRecord {
  readonly jid: string;
  /** `fun`, `arg`, `tgt`, `tgt_type`, `user` and whatever else was published. */
  readonly load: Dict;
  /** The minions that the master expected to answer. */
  readonly minions: readonly string[];
}

export interface ReturnRecord {
  readonly jid: string;
  readonly minion: string;
  /** `return`, with `retcode`, `success` and `out` where the minion sent them. */
  readonly result: Dict;
  /** Milliseconds since the epoch. */
  readonly receivedAt: number;
}

export interface ReturnOutcome {
  readonly minion: string;
  /** By `isFailedReturn`. */
  readonly failed: boolean;
}

export interface MinionRecord {
  readonly id: string;
  /** The fingerprint of the key that this was learnt under. It says nothing about a later holder of the id. */
  readonly keyFingerprint: string;
  /** The newest protocol version that the minion has proved to speak. */
  readonly protocol: number;
  readonly grains: Dict | undefined;
  readonly pillar: Dict | undefined;
  /** Its entries in the mine, by function or alias. */
  readonly mine?: Dict | undefined;
}

export const MINION_FIELDS = ['protocol', 'grains', 'pillar', 'mine'] as const;
export type MinionField = (typeof MINION_FIELDS)[number];

export interface StoreFault {
  /** A `disk` fault ends by itself once there is room again, and `away` once the database answers. */
  readonly kind: 'disk' | 'damage' | 'away';
  readonly message: string;
}

/** A cluster's database is out of reach, or cannot do its work. The same call may succeed later. */
export class StoreUnavailable extends UserError {}

/** The master's durable data. When a write's promise resolves, the data survives a crash or a power cut. */
export interface Store {
  /** A cluster's database, for what only a cluster stores. */
  readonly postgres?: Postgres;
  readonly log: Log;
  readonly documents: Documents;
  readonly deliveries: Deliveries;
  /** False, and nothing changes, if the jid is taken. With a `deadline`, the job waits for each minion until then. */
  addJob(job: JobRecord, deadline?: number): Promise<boolean>;
  /** Adds to the expected minions: each batch of a job is published under the same jid. */
  addJobMinions(jid: string, minions: readonly string[]): Promise<void>;
  /** False, and nothing changes, if this minion has already returned for this job. Otherwise `entries` join the log with it. */
  addReturn(record: ReturnRecord, entries?: readonly NewEntry[]): Promise<boolean>;
  job(jid: string): Promise<JobRecord | undefined>;
  /** Every job, oldest first, without its minions. */
  jobs(): Promise<Omit<JobRecord, 'minions'>[]>;
  /** Up to `limit` jobs whose jid is below `before`, newest first, without their minions. */
  jobsBefore(before: string | undefined, limit: number): Promise<Omit<JobRecord, 'minions'>[]>;
  /** All, or those of `minions`. */
  returns(jid: string, minions?: readonly string[]): Promise<ReturnRecord[]>;
  /** This and `returnCounts` read no result, so they are quick for any job. */
  returnOutcomes(jid: string): Promise<ReturnOutcome[]>;
  returnCounts(jid: string): Promise<{ returned: number; failed: number }>;
  /** Removes up to `limit` records of the jobs in which nothing has happened since `before`. Gives the count. */
  pruneJobs(before: number, limit: number): Promise<number>;
  /** With `fields`, a stored record with the same key keeps its other fields, which another master may have changed. */
  saveMinion(record: MinionRecord, fields?: readonly MinionField[]): Promise<void>;
  removeMinion(id: string): Promise<void>;
  /** All, or those of `ids`, by id. */
  minions(ids?: readonly string[]): Promise<MinionRecord[]>;
  /** Keeps a login's data under the hash of its token, and removes those that have expired. */
  addToken(hash: string, expiresAt: number, data: Dict): Promise<void>;
  /** Undefined once it has expired. */
  token(hash: string): Promise<Dict | undefined>;
  removeToken(hash: string): Promise<void>;
  /** `listener` hears of each read or write that fails for a reason which the operator must mend. */
  onFault(listener: (fault: StoreFault) => void): void;
  /** Writes that are waiting are committed first. */
  close(): void | Promise<void>;
}
