import { type AnyFunction, type DefinedFunction, defineCallable, type FunctionSpec, type Params } from '@brine/plugin';
import type { Dict, Literal, Value } from '@brine/values';

export interface FleetJob {
  readonly tgt: Value;
  readonly tgtType: string;
  readonly fun: string;
  /** Seconds; the master's own options apply when these are null. */
  readonly timeout: number | null;
  readonly gatherJobTimeout: number | null;
}

/** Runs a job on minions, and blocks until each has returned or is given up on. */
export interface Publisher {
  run(job: FleetJob): { returns: Dict; silent: string[] };
}

export interface JobHistory {
  /** Each job's publication by its jid, oldest first. */
  list(): Dict;
  /** Undefined for an unknown jid. `returns` has each minion's result. */
  find(jid: string): { load: Dict; minions: string[]; returns: Dict; endedAt: number | undefined } | undefined;
}

/** Everything that a runner may use. Like all code in a worker, it is synchronous. */
export interface RunnerContext {
  readonly opts: Dict;
  readonly publisher: Publisher;
  readonly history: JobHistory;
  /** Blocks until the next event on the bus whose sockets are in `sockDir`. */
  nextEvent(sockDir: string): { tag: string; data: Dict };
  deleteKey(id: string): void;
  /** Shows a line to the user. False once nobody is reading. */
  print(line: string): boolean;
  warn(message: string): void;
  /** Reports a finding that is a failure under `--strict`, such as a minion that is down. */
  flagProblem(): void;
}

export type AnyRunner = AnyFunction<RunnerContext>;

export function defineRunner<P extends Params, R extends Literal>(
  spec: FunctionSpec<P, R, RunnerContext>,
): DefinedFunction<P, R, RunnerContext> {
  return defineCallable(spec);
}
