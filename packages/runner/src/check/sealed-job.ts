import { type Logger, readTextOrBytes } from '@brine/host';
import {
  type AnyFunction,
  type AnyState,
  type Context,
  type ContextChanges,
  type Extensions,
  type FileClient,
  type MinionControl,
  type Registry,
  type ScratchSlot,
  UnavailableError,
} from '@brine/plugin';
import { createRenderer, isRendering, type Overseer, overseerSlot } from '@brine/render';
import { Dict } from '@brine/values';
import { abandon } from './unknown.ts';

export type Scratch = Map<ScratchSlot<unknown>, unknown>;

export interface SealedParts extends Required<Omit<ContextChanges, 'scratch'>> {
  readonly functions: Registry<AnyFunction>;
  readonly states: Registry<AnyState>;
  readonly log: Logger;
  readonly overseer: Overseer & { readonly scratch: Scratch };
  readonly compilePillar?: MinionControl['compilePillar'];
  /** Takes the calls that no template makes, which are those of a source of pillar. */
  readonly services?: Pick<Context, 'call'>;
}

const NO_EXTENSIONS: Extensions = {
  find: () => undefined,
  names: () => [],
  renderPython: () => abandon('the py renderer'),
  reload() {},
  keep() {},
};

const refuse = (): never => abandon('a request to the minion');

/** A job with no way to a minion, a master, a process or an extension. */
export function sealedJob(parts: SealedParts): Context {
  const { opts, grains, pillar, files, functions, states, log, warn, overseer } = parts;
  const context: Context = {
    ...{ opts, grains, pillar, files, functions, states, log, warn },
    job: { jid: '', publication: new Dict(), retcode: 0 },
    extensions: NO_EXTENSIONS,
    get renderer() {
      return createRenderer(context);
    },
    master: undefined,
    minion: {
      compilePillar: parts.compilePillar ?? (() => abandon('a pillar that is compiled anew')),
      refreshPillar: refuse,
      refreshGrains: refuse,
      runningJobs: refuse,
      signalJob: refuse,
      ask: refuse,
      fireMaster: refuse,
    },
    call(name, args = [], kwargs) {
      if (parts.services && !isRendering(context)) return parts.services.call(name, args, kwargs);
      const found = functions.get(name);
      if (!found) throw new UnavailableError(`'${name}' is not available.${functions.advice(name)}`);
      return found.invoke(context, args, kwargs);
    },
    spawnCall: refuse,
    scratch<T>(slot: ScratchSlot<T>): T {
      if ((slot as unknown) === overseerSlot) return overseer as T;
      if (!overseer.scratch.has(slot)) overseer.scratch.set(slot, slot());
      return overseer.scratch.get(slot) as T;
    },
    derive: (changes) =>
      sealedJob({
        ...parts,
        opts: changes.opts ?? opts,
        grains: changes.grains ?? grains,
        pillar: changes.pillar ?? pillar,
        files: changes.files ?? files,
      }),
  };
  return context;
}

/** Asks each question once, so that every minion sees the same tree. */
export function frozenFiles(files: FileClient): FileClient {
  const once = <A extends (string | undefined)[], R>(ask: (...args: A) => R, copy = (answer: R): R => answer) => {
    const answers = new Map<string, R>();
    return (...args: A): R => {
      const key = args.join('\0');
      if (!answers.has(key)) answers.set(key, ask(...args));
      return copy(answers.get(key) as R);
    };
  };
  const copyList = (list: string[]): string[] => [...list];
  const frozen: FileClient = {
    ...files,
    fetch: once(files.fetch),
    read: once(readTextOrBytes),
    describe: once(files.describe),
    listFiles: once(files.listFiles, copyList),
    listDirs: once(files.listDirs, copyList),
    environments: once(files.environments, copyList),
    pinned: () => frozen,
  };
  return frozen;
}
