import type { Logger } from '@brine/host';
import {
  type AnyFunction,
  type AnyState,
  type Context,
  type ContextChanges,
  type Extensions,
  type FileClient,
  type Job,
  type MasterChannel,
  type MinionControl,
  type Registry,
  type Renderer,
  type ScratchSlot,
  type SpawnedCall,
  UnavailableError,
} from '@brine/plugin';
import type { Dict, Value } from '@brine/values';

/** What a minion knows about itself. A refresh replaces grains or pillar in the middle of a job. */
export interface MinionData {
  readonly opts: Dict;
  grains: Dict;
  pillar: Dict;
}

/** The code that a process has loaded. A worker has all of it; a daemon has only the instant functions. */
export interface Toolkit {
  readonly functions: Registry<AnyFunction>;
  readonly states: Registry<AnyState>;
  readonly extensions: Extensions;
  openFiles(opts: Dict, master: MasterChannel | undefined, log: Logger): FileClient;
  createRenderer(context: Context): Renderer;
  spawnCall(context: Context, name: string, args: readonly Value[], kwargs: Dict | undefined): SpawnedCall;
}

export interface JobSetting {
  readonly data: MinionData;
  readonly job: Job;
  readonly log: Logger;
  readonly toolkit: Toolkit;
  readonly minion: MinionControl;
  readonly master: MasterChannel | undefined;
}

export function createContext(setting: JobSetting): Context {
  const jobScratch = new Map<ScratchSlot<unknown>, unknown>();
  const openFiles = (): FileClient => setting.toolkit.openFiles(setting.data.opts, setting.master, setting.log);

  function withChanges(changes: ContextChanges): Context {
    let renderer: Renderer | undefined;
    const scratch = changes.scratch ?? jobScratch;
    const context: Context = {
      opts: changes.opts ?? setting.data.opts,
      get grains() {
        return changes.grains ?? setting.data.grains;
      },
      get pillar() {
        return changes.pillar ?? setting.data.pillar;
      },
      get files() {
        return changes.files ?? context.scratch(openFiles);
      },
      get renderer() {
        renderer ??= setting.toolkit.createRenderer(context);
        return renderer;
      },
      job: setting.job,
      log: setting.log,
      functions: setting.toolkit.functions,
      states: setting.toolkit.states,
      extensions: setting.toolkit.extensions,
      minion: setting.minion,
      master: setting.master,
      call: (name, args = [], kwargs) => callWithin(context, changes.files, name, args, kwargs),
      spawnCall: (name, args = [], kwargs) => setting.toolkit.spawnCall(context, name, args, kwargs),
      warn: changes.warn ?? ((message) => setting.log.warning(message)),
      scratch<T>(slot: ScratchSlot<T>): T {
        if (!scratch.has(slot)) scratch.set(slot, slot());
        return scratch.get(slot) as T;
      },
      derive: (more) =>
        withChanges({
          opts: more.opts ?? changes.opts,
          grains: more.grains ?? changes.grains,
          pillar: more.pillar ?? changes.pillar,
          files: more.files ?? changes.files,
          warn: more.warn ?? changes.warn,
          scratch: more.scratch ?? changes.scratch,
        }),
    };
    return context;
  }

  return withChanges({});
}

/** Look-ups that templates make all the time. Like the instant functions, they write no file. */
const LOOKUPS =
  /^(?:pillar\.(?:get|item|filter_by)|grains\.filter_by|config\.get|(?:defaults|slsutil)\.(?:merge|update|deepcopy))$/;

/** Any other function may change a file on the master, between the files that it fetches or after them. */
function callWithin(
  context: Context,
  files: FileClient | undefined,
  name: string,
  args: readonly Value[],
  kwargs?: Dict,
): Value {
  const found = findFunction(context, name);
  if (found.instant || LOOKUPS.test(name)) return found.invoke(context, args, kwargs);
  files?.forget?.();
  try {
    return found.invoke(context, args, kwargs);
  } finally {
    files?.forget?.();
  }
}

/** Throws `UnavailableError` unless there is such a function and it can work on this host. */
export function findFunction(context: Context, name: string): AnyFunction {
  const found = context.functions.get(name);
  if (!found) throw new UnavailableError(`'${name}' is not available.${context.functions.advice(name)}`);
  const reason = found.unavailable?.(context);
  if (reason !== undefined) throw new UnavailableError(`'${name}' is not available: ${reason}`);
  return found;
}
