import type { Logger } from '@brine/host';
import { instantSubject } from '@brine/library';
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

  constructor(data: MinionData, log: Logger, runningJobs: () => Dict[]) {
    this.data = data;
    this.log = log;
    this.runningJobs = runningJobs;
    const registries = buildRegistries([instantSubject], data.opts);
    this.toolkit = { ...registries, openFiles: needsWorker, createRenderer: needsWorker, spawnCall: needsWorker };
  }

  canAnswer(publication: Dict): boolean {
    return publishedFunctions(publication).every((name) => this.toolkit.functions.get(name)?.instant);
  }

  answer(publication: Dict): Dict {
    const { data, log, toolkit, runningJobs } = this;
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
