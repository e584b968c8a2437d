import type { Logger } from '@brine/host';
import type { Dict, Value } from '@brine/values';
import type { AnyFunction } from './function.ts';
import type { Extensions, FileClient, MasterChannel, MinionControl, Renderer } from './ports.ts';
import type { Registry } from './registry.ts';
import type { AnyState } from './state.ts';

/** The job that a function runs in. */
export interface Job {
  readonly jid: string;
  /** What was published: `fun`, `arg`, `tgt`, `user` and the rest. Salt passes these as `__pub_*`. */
  readonly publication: Dict;
  /** The job's return code. A function sets it to report failure while still returning data. */
  retcode: number;
  /** Of its latest state run, for the console's graph. Each link is `[earlier, later, kind]`, by places in `results`. */
  requisites?: { readonly results: Dict; readonly links: Value[] };
}

export interface SpawnedCall {
  done(): boolean;
  /** Blocks until the function has returned. Throws what it threw. */
  wait(): Value;
}

export interface ContextChanges {
  readonly opts?: Dict;
  readonly grains?: Dict;
  readonly pillar?: Dict;
  readonly files?: FileClient;
  readonly warn?: (message: string) => void;
  /** Takes the place of the job's memory. */
  readonly scratch?: Map<ScratchSlot<unknown>, unknown>;
}

/** Everything that a function may use. Nothing reaches a function through a global. */
export interface Context {
  /** The minion's configuration, by Salt's keys. Never change it: `derive` a context. */
  readonly opts: Dict;
  readonly grains: Dict;
  readonly pillar: Dict;
  readonly job: Job;
  readonly log: Logger;
  readonly functions: Registry<AnyFunction>;
  readonly states: Registry<AnyState>;
  readonly extensions: Extensions;
  readonly files: FileClient;
  readonly renderer: Renderer;
  readonly minion: MinionControl;
  /** Undefined on a masterless minion. */
  readonly master: MasterChannel | undefined;
  /** Calls a function by name, as a template does. Throws `UnavailableError` if there is none. */
  call(name: string, args?: readonly Value[], kwargs?: Dict): Value;
  /** Starts a function in another process, with this context's options, grains and pillar. */
  spawnCall(name: string, args?: readonly Value[], kwargs?: Dict): SpawnedCall;
  /** Tells the user of something harmless but suspect. Within a state it lands in the result's `warnings`. */
  warn(message: string): void;
  /** What this job has stored under `slot`, created on first use. Salt's `__context__`. */
  scratch<T>(slot: ScratchSlot<T>): T;
  /** A context of the same job whose `call` and `renderer` see the changes too. */
  derive(changes: ContextChanges): Context;
}

/** Names a piece of per-job memory, and makes its first value. Declare it once, as a module constant. */
export type ScratchSlot<T> = () => T;
