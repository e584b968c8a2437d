import type { Logger } from '@brine/host';
import { instantSubject } from '@brine/library';
import { type ExtensionFile, extensionFiles, mayOverride, moduleOf } from '@brine/plugin';
import {
  buildRegistries,
  createContext,
  type MinionData,
  publishedFunctions,
  publishedJob,
  runPublication,
  signalRunningJob,
  type Toolkit,
} from '@brine/runtime';
import type { Dict } from '@brine/values';

function needsWorker(): never {
  throw new Error('A function that is declared instant has asked for something that needs a worker');
}

/** Answers the functions that need no worker, within the daemon. */
export class InstantFunctions {
  private readonly data: MinionData;
  private readonly log: Logger;
  private readonly toolkit: Toolkit;
  private readonly runningJobs: () => Dict[];
  private custom: { readonly grains: Dict; readonly files: ExtensionFile[] } | undefined;

  constructor(data: MinionData, log: Logger, runningJobs: () => Dict[]) {
    this.data = data;
    this.log = log;
    this.runningJobs = runningJobs;
    const registries = buildRegistries([instantSubject], data.opts);
    const extensions = {
      find: needsWorker,
      names: needsWorker,
      renderPython: needsWorker,
      reload: needsWorker,
      keep: needsWorker,
    };
    this.toolkit = {
      ...registries,
      extensions,
      openFiles: needsWorker,
      createRenderer: needsWorker,
      spawnCall: needsWorker,
    };
  }

  canAnswer(publication: Dict): boolean {
    return publishedFunctions(publication).every(
      (name) => this.toolkit.functions.get(name)?.instant && !this.mayBeOverridden(name),
    );
  }

  /** A sync that changes anything renews grains, so the disk is read only then. */
  private mayBeOverridden(name: string): boolean {
    const { opts, grains } = this.data;
    if (this.custom?.grains !== grains) this.custom = { grains, files: extensionFiles(opts, 'modules') };
    return this.custom.files.some((file) => mayOverride(file, moduleOf(name)));
  }

  answer(publication: Dict, data: MinionData): Dict {
    const { log, toolkit, runningJobs } = this;
    const minion = {
      runningJobs,
      signalJob: (jid: string, signal: number) => signalRunningJob(data.opts, jid, signal),
      compilePillar: needsWorker,
      refreshPillar: needsWorker,
      refreshGrains: needsWorker,
      fireMaster: needsWorker,
      ask: needsWorker,
    };
    return runPublication(
      createContext({ data, log, toolkit, minion, job: publishedJob(publication), master: undefined }),
    );
  }
}
