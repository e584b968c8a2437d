// What the console's pages and salt-api say to each other. Times are seconds since the epoch.

export type Permission = 'overview' | 'minions' | 'drift' | 'check' | 'keys' | 'jobs' | 'events' | 'run' | KeyAction;

export interface Viewer {
  readonly user: string;
  readonly master: string;
  readonly may: readonly Permission[];
}

/** Part of a long list. */
export interface Slice<Row> {
  readonly total: number;
  readonly offset: number;
  readonly size: number;
  readonly rows: readonly Row[];
}

export interface Alert {
  readonly name: string;
  readonly subject: string;
  readonly severity: 'warning' | 'critical';
  readonly summary: string;
  readonly remedy: string;
  readonly since: number;
  readonly items: readonly string[];
  readonly count: number;
  /** In a cluster, the member that it is about, if any. */
  readonly master?: string | null;
}

/** A member of a cluster. */
export interface Master {
  readonly id: string;
  readonly host: string;
  readonly version: string;
  readonly status: Overview['status'] | 'down' | 'unknown';
  /** Whether it is the one that serves this console. */
  readonly this: boolean;
  readonly started: number;
  readonly last_seen: number;
  readonly minions: number;
  readonly duties: readonly string[];
}

export interface Point {
  readonly time: number;
  readonly ping_median: number | null;
  readonly ping_max: number | null;
  readonly succeeded: number;
  readonly failed: number;
}

export interface Overview {
  readonly status: 'ok' | 'warning' | 'critical';
  readonly started: number;
  readonly minions: Readonly<Record<'accepted' | 'up' | 'down' | 'pending' | 'failing', number>>;
  readonly alerts: readonly Alert[];
  readonly masters?: readonly Master[];
  readonly points: readonly Point[] | null;
}

export interface Standing {
  readonly up: boolean;
  readonly address: string | null;
  readonly last_answer: number | null;
  readonly failing: number;
  readonly highstate: Readonly<
    Record<'time' | 'total' | 'changed' | 'failed', number> & { jid: string; result: boolean }
  > | null;
}

export interface MinionRow extends Standing {
  readonly id: string;
  readonly system: string | null;
  readonly version: string | null;
}

export interface MinionDetail extends MinionRow {
  /** Null for a user who may not see them. */
  readonly grains: readonly (readonly [name: string, text: string])[] | null;
}

export type DriftStatus = 'drifted' | 'error' | 'in_sync' | 'unchecked';

/** A minion that is unchecked has only its id and status. */
export interface DriftRow {
  readonly id: string;
  readonly status: DriftStatus;
  readonly since?: number;
  readonly checked?: number;
  readonly jid?: string;
  readonly count?: number;
  readonly states?: readonly { readonly id: string }[];
  readonly error?: string | null;
}

export interface Drift extends Slice<DriftRow> {
  readonly counts: Readonly<Record<DriftStatus, number>>;
  /** Null if no checks are scheduled. */
  readonly interval: number | null;
}

export type KeyState = 'pending' | 'accepted' | 'rejected' | 'denied';
export type KeyAction = 'accept' | 'reject' | 'delete';

export interface KeyRow {
  readonly id: string;
  readonly fingerprint: string;
  readonly since: number;
}

export interface KeyList extends Slice<KeyRow> {
  readonly counts: Readonly<Record<KeyState, number>>;
}

export interface JobHead {
  readonly jid: string;
  readonly time: number;
  readonly fun: string;
  /** As they would be typed. */
  readonly args: string;
  readonly target: string;
  readonly targetType: string;
  readonly user: string;
  readonly isDryRun: boolean;
  readonly isOnMaster: boolean;
  readonly expected: number;
  readonly returned: number;
  readonly failed: number;
}

export interface JobList {
  readonly rows: readonly JobHead[];
  /** Where to go on, if there are older jobs. */
  readonly older: string | null;
}

export interface StateCounts {
  readonly total: number;
  readonly changed: number;
  readonly failed: number;
}

/** Some minions by name, and how many there are in all. */
export interface Crowd {
  readonly count: number;
  readonly ids: readonly string[];
}

/** The minions whose results are the same, timings aside. */
export interface ResultGroup extends Crowd {
  readonly key: string;
  readonly isFailure: boolean;
  /** The minion stopped before the job had ended. */
  readonly wasInterrupted: boolean;
  readonly states: StateCounts | null;
  readonly headline: string;
}

export interface SlowState {
  readonly id: string;
  readonly fun: string;
  readonly meanMs: number;
  readonly longestMs: number;
  readonly minion: string;
}

export interface AtWork {
  readonly id: string;
  readonly state: string;
  readonly done: number;
  readonly total: number;
}

export interface JobDetail extends JobHead {
  /** The command to fill in for running it again, without `test=True`. Null if it cannot be typed. */
  readonly again: Command | null;
  /** For a plan that minions have saved, the command that applies it. */
  readonly apply: Command | null;
  readonly groups: Slice<ResultGroup>;
  readonly waiting: Crowd;
  /** The state that some of those are at. */
  readonly atWork: readonly AtWork[];
  readonly slowest: readonly SlowState[];
  /** Results that are stored, and not yet in a group. */
  readonly unread: number;
}

export type Delivery = 'queued' | 'running' | 'done' | 'failed' | 'interrupted' | 'expired' | 'offline';

/** Null for a user who may not ask. */
export type JobStatus = readonly (Crowd & { readonly state: Delivery; readonly detail: string })[] | null;

export interface StateResult {
  readonly id: string;
  readonly name: string;
  readonly fun: string;
  readonly sls: string;
  readonly outcome: 'failed' | 'changed' | 'would change' | 'would fail' | 'unknown' | 'unchanged';
  readonly comment: string;
  readonly ms: number | null;
  readonly diff: string | null;
  /** The other changes, as YAML. */
  readonly changes: string | null;
}

export interface RunGraph {
  /** `state` is a place in the run's states. */
  readonly nodes: readonly { state: number; column: number; row: number; isCritical: boolean }[];
  /** Between places in `nodes`. */
  readonly edges: readonly { from: number; to: number; requisite: string; isCritical: boolean }[];
  readonly critical: { readonly count: number; readonly ms: number };
  /** False if only the critical path is drawn. */
  readonly isWhole: boolean;
}

export type Result =
  { readonly states: readonly StateResult[]; readonly graph?: RunGraph | null } | { readonly text: string };

export interface Command {
  readonly target: string;
  readonly targetType: string;
  readonly fun: string;
  readonly args: string;
}

export interface Preview extends Crowd {
  /** Stands for exactly these minions. A run is refused if its target has come to mean others. */
  readonly seal: string;
  readonly down: number | null;
  readonly canDryRun: boolean;
}

export interface BusEvent {
  readonly tag: string;
  readonly time: number;
  readonly text: string;
  /** Events before this one that came too fast to show. */
  readonly skipped: number;
}
