import { appendFileSync, readFileSync } from 'node:fs';
import { errorMessage } from '@brine/host';

export interface Standing {
  readonly state: string;
  readonly detail?: string;
}

/** What `jobs.status` says of each minion. */
export type Standings = Readonly<Record<string, Standing>>;

export interface Submitted {
  readonly type: 'submitted';
  readonly job: string;
  readonly minions: readonly string[];
  readonly exitCode: number;
  /** A long deadline outlasts the run, whatever the clocks do. */
  readonly deadline?: 'short' | 'long';
  /** It fetches files first, and fails without effect if the master stays away. */
  readonly needsMaster?: boolean;
}

/** What the master holds when all is healed. A result is given as JSON. */
export interface Audited {
  readonly type: 'audited';
  readonly job: string;
  readonly jid: string;
  readonly standings: Standings;
  readonly results: Readonly<Record<string, string>>;
}

export type Entry =
  | Submitted
  | Audited
  | { type: 'accepted'; job: string; jid: string }
  // These two are written by the job itself.
  | { type: 'started'; job: string; minion: string; worker: number }
  | { type: 'finished'; job: string; minion: string }
  // A return, on the event bus and in the output of `salt`.
  | { type: 'announced'; jid: string; minion: string; result: string; master: string }
  | { type: 'printed'; job: string; minion: string; result: string }
  | { type: 'command ended'; job: string; status: number | null; stderr: string }
  | { type: 'asked'; job: string; question: number }
  | { type: 'answered'; job: string; question: number; standings: Standings }
  | { type: 'fault'; id: number; kind: string; host: string }
  | { type: 'healed'; id: number }
  | { type: 'killed'; host: string; pids: readonly number[]; isDaemon: boolean }
  | { type: 'disk'; host: string; isFull: boolean }
  // A job for the whole swarm. `owedBy` is how many must run it in the end.
  | { type: 'wave accepted'; wave: string; jid: string; owedBy: number }
  | { type: 'wave ran'; wave: string; jid: string; minion: string }
  | { type: 'wave acknowledged'; jid: string; minion: string }
  | { type: 'wave repeated'; jid: string; minion: string; master: string }
  | { type: 'wave audited'; wave: string; jid: string; results: Readonly<Record<string, unknown>> }
  // An outage of a master that had `swarm` and `real` minions. All but the `silent` had answered again after `tookMs`.
  | {
      type: 'drill';
      kind: string;
      host: string;
      swarm: number;
      real: number;
      silent: readonly string[];
      tookMs: number;
      cpu: Readonly<Record<string, number>>;
    }
  // A daemon that ended by itself, or a wait that did not end.
  | { type: 'broke'; what: string };

/** One file that the suite and its jobs append to. The order of its lines is the order of events, with no clock. */
export class History {
  readonly path: string;

  constructor(path: string) {
    this.path = path;
  }

  add(entry: Entry): void {
    appendFileSync(this.path, `${JSON.stringify({ ...entry, ms: Math.round(performance.now()) })}\n`);
  }

  readonly broke = (error: unknown): void => this.add({ type: 'broke', what: errorMessage(error) });

  read(): Entry[] {
    const lines = readFileSync(this.path, 'utf8').split('\n').slice(0, -1);
    return lines.map((line) => JSON.parse(line));
  }
}
