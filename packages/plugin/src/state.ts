import type { Dict, Fields } from '@brine/values';
import type { Context } from './context.ts';
import type { Declaration } from './function.ts';
import type { Args, Params } from './params.ts';

/** A job's context, with what the executor knows about the state at hand. */
export interface StateContext extends Context {
  readonly saltenv: string;
  /** Whether this is a dry run. Only a state that opts out of plans needs to ask. */
  readonly test: boolean;
  /** The state's low chunk: `__id__`, `__sls__`, its requisites and all its arguments. */
  readonly low: Dict;
  /** Every chunk of this run, in order. */
  readonly lowstate: readonly Dict[];
  /** The chunks that this state requires or watches directly. */
  requisites(): Dict[];
}

/** How a state ended. */
export interface Outcome {
  /** Null only in a dry run, for "would change". */
  readonly result: boolean | null;
  readonly comment: string;
  readonly changes?: Dict | Fields;
  /** When Salt reports another name than the one that was given. */
  readonly name?: string | string[];
  /** Further keys of the state's return. */
  readonly extra?: Dict | Fields;
  /** For a result of null: see `Plan`. */
  foresee?(): Foresight;
}

/** What `state.plan` needs to know of some work, beyond what Salt's dry run reports. */
export interface Foresight {
  /** The changes exactly as `apply` will report them, if the dry run's are otherwise. */
  readonly changes?: Dict | Fields;
  readonly comment?: string;
  /** Content that the changes do not show. The digest is of the new content, which `diff` may hide. */
  readonly files?: readonly { readonly path: string; readonly diff: string; readonly digest: string }[];
  /** Anything else that decides what `apply` does, such as the text of a script. It is compared, and never shown. */
  readonly inputs?: string;
  /** Why the effect cannot be known beforehand. */
  readonly unknown?: string;
  /** The work is done on every run, whatever the host is like. */
  readonly isRoutine?: boolean;
  /** A closer look than the dry run's shows that there is nothing to do. */
  readonly isSettled?: boolean;
  /** Why `apply` would fail on the host as it is now. */
  readonly failure?: string;
  /** The missing folder, if that is the only cause of the failure. */
  readonly lacksFolder?: string;
}

/** Work that is needed. Under `test=True` the executor reports `comment` and `changes`, and never calls `apply`. */
export interface Plan {
  readonly comment: string;
  readonly changes?: Dict | Fields;
  readonly name?: string | string[];
  /** Called by `state.plan` alone, so it may cost more than a dry run. It changes nothing. */
  foresee?(): Foresight;
  apply(): Outcome;
}

/** What set off a state's reaction: its `watch` or `listen` requisites that reported changes. */
export interface Trigger {
  /** Each chunk that changed, and the requisite that names it: `watch`, `watch_any` or `listen`. */
  readonly changed: readonly { readonly requisite: string; readonly chunk: Dict }[];
}

export type ResultKey = 'name' | 'changes' | 'result' | 'comment';

export interface StateSpec<P extends Params> extends Declaration<P> {
  /** The order of the result's keys, where Salt's is not name, changes, result, comment. */
  readonly resultOrder?: readonly ResultKey[];
  /** Why it cannot work on this host; undefined when it can. */
  unavailable?(context: Context): string | undefined;
  /** Inspects the host and changes nothing. Gives an outcome when there is nothing to do, or no way to do it. */
  plan(context: StateContext, args: Args<P>): Outcome | Plan;
  /** Salt's `mod_watch`: planned in place of an unchanged result when a watched state has changed. */
  onWatch?(context: StateContext, args: Args<P>, trigger: Trigger): Outcome | Plan;
  /**
   * Salt's `mod_aggregate`: folds work into `low` from `pending`, the later chunks of this module that are free to run
   * now. Gives the chunks that it took over; they still run in their turn, and find nothing to do.
   */
  aggregate?(low: Dict, pending: readonly Dict[]): Dict[];
}

export type AnyState = StateSpec<Params>;

/**
 * Declares a state. A global argument (`check_cmd`, `creates`, `runas`, `umask` and the like) reaches it only if it
 * declares a parameter of that name.
 */
export function defineState<P extends Params>(spec: StateSpec<P>): StateSpec<P> {
  return spec;
}

export function isPlan(step: Outcome | Plan): step is Plan {
  return 'apply' in step;
}

/** The `foresee` of work that will report just these changes. */
export function reporting(changes: Dict | Fields): () => Foresight {
  return () => ({ changes });
}

export function succeeded(comment: string, changes?: Dict | Fields): Outcome {
  return { result: true, comment, changes };
}

export function failed(comment: string, changes?: Dict | Fields): Outcome {
  return { result: false, comment, changes };
}
