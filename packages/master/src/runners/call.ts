import type { MasterLink } from '@brine/client';
import type { Counters, Logger } from '@brine/host';
import type { Store } from '@brine/store';
import { type Dict, dict, type Value } from '@brine/values';

/** A runner or a wheel function to run. Whoever makes the call has already checked that it is allowed. */
export interface RunnerCall {
  readonly client: 'runner' | 'wheel';
  readonly name: string;
  readonly args: readonly Value[];
  readonly kwargs: Dict;
  readonly user: string;
  /** Default: a new one. */
  readonly jid?: string;
  /** Given to a function that takes `saltenv`, unless the arguments name one. */
  readonly saltenv?: string;
  /** A worker is blocked on this call, so it never waits in line: that could be for ever. */
  readonly nested?: boolean;
  /** Where the function's own output goes, if someone is watching. `print` gives false once nobody is. */
  readonly terminal?: { print(line: string): boolean; progress(data: Dict): void };
}

export interface Ending {
  readonly value: Value;
  /**
   * `flagged`: it ran, and found something wrong. `misused`: there is no such function, or the arguments do not fit.
   * `failed`: it could not do its work. For the last two, `value` is the reason.
   */
  readonly status: 'ok' | 'flagged' | 'misused' | 'failed';
  /** False too when the function ran and reports a failure, as an orchestration may. */
  readonly success: boolean;
}

export interface RunnerResult extends Ending {
  /** As in the `ret` event: `fun`, `jid`, `user`, `fun_args`, `return` and `success`. */
  readonly report: Dict;
}

/** A call on its way to a worker. With `tellStart`, the worker says when it has taken it up. */
export type WorkerRequest = [
  client: RunnerCall['client'],
  name: string,
  args: Value[],
  kwargs: Dict,
  jid: string,
  user: string,
  saltenv: string | null,
  tellStart: boolean,
];

export interface StartedCall {
  readonly jid: string;
  /** `salt/run/JID` or `salt/wheel/JID` */
  readonly tag: string;
  /** Resolves once the result is stored and announced. It never rejects. */
  readonly finished: Promise<RunnerResult>;
}

/** The process that runs runners: the master's daemon, or `salt-run`. */
export interface RunnerHost {
  readonly opts: Dict;
  readonly log: Logger;
  readonly counters: Counters;
  /** `salt-run` opens it only when it is needed, so that a damaged one can be checked and replaced. */
  store(): Promise<Store>;
  /** False while there is no bus. */
  fire(tag: string, data: Dict): boolean | Promise<boolean>;
  /** Uses a service of the daemon's desk. */
  ask(service: string, argument: Value): Promise<Value>;
  /** A new way to publish and listen, in this user's name. */
  link(user: string): MasterLink;
  /** The outcome of a call that this process can answer itself. */
  answer?(call: RunnerCall): Ending | undefined;
}

/** The data of a call's `new` event. */
export function describeCall({ client, name, args, kwargs, user }: RunnerCall, jid: string): Dict {
  return dict({ fun: `${client}.${name}`, jid, user, fun_args: kwargs.size > 0 ? [...args, kwargs] : args });
}
