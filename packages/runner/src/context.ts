import type { Logger } from '@brine/host';
import {
  type AnyFunction,
  type Context,
  type DefinedFunction,
  defineCallable,
  type FunctionSpec,
  type Params,
} from '@brine/plugin';
import type { PastJob } from '@brine/store';
import type { Dict, Literal, Value } from '@brine/values';

export interface FleetJob {
  readonly tgt: Value;
  readonly tgtType: string;
  readonly fun: string;
  readonly arg?: readonly Value[];
  readonly kwarg?: Dict | null;
  /** Returners, with commas between. */
  readonly ret?: string;
  /** Seconds; the master's own options apply without these. */
  readonly timeout?: number | null;
  readonly gatherJobTimeout?: number | null;
}

export interface Publisher {
  /** Runs a job on minions, and blocks until each has returned or is given up on. */
  run(job: FleetJob): { returns: Dict; silent: string[] };
}

/** A job from another cache. `receivedAt` is in milliseconds since the epoch. */
export type { PastJob };

export interface JobHistory {
  /** Gives how many of each were new. */
  add(jobs: readonly PastJob[]): { jobs: number; returns: number };
  /** Each job's publication by its jid, oldest first. */
  list(): Dict;
  /** Reads a job cache in a database. */
  query(returner: string, query: 'get_load' | 'get_jid' | 'get_jids', jid: string): Dict;
  /** The runners that are at work on this host, each with its `pid`. */
  running(): Dict[];
  /** Undefined for an unknown jid. `returns` has each minion's result. */
  find(jid: string): { load: Dict; minions: string[]; returns: Dict; endedAt: number | undefined } | undefined;
}

/** Everything that a runner or a wheel function may use. Like all code in a worker, it is synchronous. */
export interface RunnerContext {
  /** The master's configuration. Never change it: later calls share it. */
  readonly opts: Dict;
  readonly log: Logger;
  readonly jid: string;
  /** Who asked for this call. */
  readonly user: string;
  readonly publisher: Publisher;
  readonly history: JobHistory;
  /** Uses a service of the running master, and blocks until it has answered. Throws if there is none. */
  ask(service: string, argument?: Value): Value;
  /** As `ask`, where the master may be down, hung or Salt's. `fault` then says why there is no answer. */
  askIfRunning(service: string, timeoutSeconds: number): { answer?: Value; fault?: string };
  /** The master's own records of one kind, by key. It need not be running. */
  documents<T>(kind: string): Map<string, T>;
  /** The `grains`, `pillar` and `mine` that the master has cached, by minion. Any may be missing. */
  minionData(): Dict;
  /** A masterless minion with the master's configuration and roots, as orchestration uses. `changes` are options. */
  masterMinion(changes?: Dict, grains?: Dict): Context;
  /** Puts an event on the master's bus. False, and nothing happens, while the master is stopped. */
  fire(tag: string, data: Dict): boolean;
  /** Blocks until the next event on the bus whose sockets are in `sockDir`. */
  nextEvent(sockDir: string): { tag: string; data: Dict };
  /** Shows a line to the user. False once nobody is reading. */
  print(line: string): boolean;
  /** Reports progress: as an event under this call's tag, and to the user. */
  progress(data: Dict): void;
  warn(message: string): void;
  /** Reports a finding that is a failure under `--strict`, such as a minion that is down. */
  flagProblem(): void;
}

/** What is left to a runner that is declared `instant`. */
export type InstantContext = Pick<RunnerContext, 'opts' | 'fire' | 'warn'>;

export type AnyRunner = AnyFunction<RunnerContext>;

/** Declares a runner or a wheel function. */
export function defineRunner<P extends Params, R extends Literal>(
  spec: FunctionSpec<P, R, RunnerContext>,
): DefinedFunction<P, R, RunnerContext> {
  return defineCallable(spec);
}
