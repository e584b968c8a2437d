import { Dict, numberAt, numeric, textAt, type Value } from '@brine/values';

export interface JobTarget {
  readonly tgt: Value;
  /** `glob` (the default), `list`, `compound`, `nodegroup` and so on. */
  readonly tgtType?: string;
  /** What separates nested keys in grain and pillar targets. */
  readonly delimiter?: string;
}

export interface Job extends JobTarget {
  /** A list makes one job of several functions, and `arg` then holds a list for each. */
  readonly fun: string | readonly string[];
  /** Keyword arguments go last, in a dict with `__kwarg__: True`. */
  readonly arg?: readonly Value[];
  /** Default: the master assigns one. */
  readonly jid?: string;
  readonly metadata?: Value;
  /** The returners that each minion gives its result to, with commas between. */
  readonly ret?: string | undefined;
  readonly retConfig?: string | undefined;
  readonly retKwargs?: Value | undefined;
  /** Seconds for which the job waits for Brine minions that are away. */
  readonly deliverWithin?: number | undefined;
  /** Asks Brine's minions to tell their master which state they are at. */
  readonly isWatched?: boolean;
}

/** How long to wait, in seconds. Each defaults to the master option of the same name. */
export interface Patience {
  /** For returns, before asking minions whether they still run the job. */
  readonly timeout?: number;
  /** For the answers to that question. */
  readonly gatherJobTimeout?: number;
  /** For a master that has gone away to come back. */
  readonly masterOutageTimeout?: number;
  /** Told when that wait begins. */
  onOutage?(seconds: number): void;
}

export interface Publication {
  readonly jid: string;
  /** The minions that the master expects to answer. */
  readonly minions: readonly string[];
  /** Ids in a list target that have no accepted key. */
  readonly missing: readonly string[];
  /** Those of `minions` that had no connection, and never got the job. Salt's master does not tell. */
  readonly absent: readonly string[];
}

export interface Returned {
  readonly kind: 'returned';
  readonly id: string;
  readonly jid: string;
  readonly value: Value;
  /** For a job of several functions, the highest. */
  readonly retcode: number;
  /** The outputter that the function asks for. */
  readonly outputter: string | undefined;
  /** The whole return event. */
  readonly event: Dict;
}

/** A minion that neither returned nor says that it is still running the job. */
export interface Silent {
  readonly kind: 'silent';
  readonly id: string;
  readonly jid: string;
}

export type Outcome = Returned | Silent;

export function readReturn(jid: string, event: Dict): Returned | undefined {
  const id = textAt(event, 'resource_id') || textAt(event, 'id');
  const value = event.get('return');
  if (id === undefined || value === undefined) return undefined;
  return { kind: 'returned', id, jid, value, retcode: retcodeOf(event), outputter: textAt(event, 'out'), event };
}

function retcodeOf(event: Dict): number {
  const byFunction = event.get('retcode');
  if (!(byFunction instanceof Dict)) return numberAt(event, 'retcode') ?? 0;
  const failures = byFunction
    .values()
    .map((code) => Number(numeric(code) ?? 0))
    .filter((code) => code !== 0);
  return failures.length === 0 ? 0 : Math.max(...failures);
}
