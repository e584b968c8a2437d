import type { Logger } from '@brine/host';
import { compilePillar } from '@brine/pillar';
import { CommandError, type Context, type Job, type MasterChannel, type PillarRequest } from '@brine/plugin';
import { Dict, dict, type Value } from '@brine/values';
import { askFromOutside, masterBeside } from './ask.ts';
import { createContext, type MinionData } from './context.ts';
import { collectAllGrains, hasCustomGrains } from './extensions/grains.ts';
import { localJob } from './jobs.ts';
import { listRunningJobs, signalRunningJob } from './running-jobs.ts';
import { pillarLoad, usesLocalFiles } from './sources.ts';
import { fullToolkit } from './toolkit.ts';

/** What a job in a worker may ask of the process that started it. */
export interface Supervisor {
  readonly master: MasterChannel | undefined;
  /** Later jobs must see this pillar. */
  adoptPillar(pillar: Dict): void;
  /** Renews grains for this job and later ones: from `collected`, or else by collecting them. */
  refreshGrains(collected: Dict | null): Dict;
  /** Undefined unless the supervisor is the daemon. */
  readonly ask?: (service: string, argument: Value) => Value;
}

/** The full context of a job. Without a supervisor, the job is alone on a masterless minion. */
export function openJob(data: MinionData, job: Job, log: Logger, supervisor?: Partial<Supervisor>): Context {
  const master = supervisor?.master;
  const { opts } = data;
  const isMaster = opts.get('__role') === 'master';
  const freshPillar = (request: PillarRequest = {}): Dict =>
    master && !usesLocalFiles(opts)
      ? askForPillar(master, data, request)
      : compileOwnPillar(data, request, log, supervisor?.ask);
  const ask = (service: string, argument: Value = null): Value => {
    if (!isMaster && service.startsWith('master.')) return askFromOutside(masterBeside(opts), service, argument);
    return supervisor?.ask ? supervisor.ask(service, argument) : askFromOutside(opts, service, argument);
  };
  const context: Context = createContext({
    data,
    job,
    log,
    master,
    toolkit: fullToolkit(opts, () => context),
    minion: {
      compilePillar: freshPillar,
      refreshPillar() {
        data.pillar = freshPillar();
        supervisor?.adoptPillar?.(data.pillar);
      },
      refreshGrains() {
        const collected = supervisor?.refreshGrains && !hasCustomGrains(opts) ? null : collectAllGrains(opts, log);
        data.grains = supervisor?.refreshGrains?.(collected) ?? (collected as Dict);
      },
      runningJobs: () => listRunningJobs(opts).filter((other) => other.get('jid') !== job.jid),
      signalJob: (jid, signal) => signalRunningJob(opts, jid, signal),
      ask,
      fireMaster(tag, event) {
        if (isMaster) return ask('master.fire', [tag, event]) === true;
        master?.request('_minion_event', dict({ tag, data: event }));
        return master !== undefined;
      },
    },
  });
  return context;
}

/** Compiles pillar from the roots in `opts`, for the minion whose id is there: on a master, or without one. */
export function compileOwnPillar(
  { opts, grains }: Pick<MinionData, 'opts' | 'grains'>,
  request: PillarRequest,
  log: Logger,
  ask?: Supervisor['ask'],
): Dict {
  const context = openJob({ opts, grains, pillar: new Dict() }, localJob({ fun: 'pillar.items' }), log, { ask });
  return compilePillar(context, request);
}

function askForPillar(master: MasterChannel, data: MinionData, request: PillarRequest): Dict {
  const pillar = master.request('_pillar', pillarLoad(data, request));
  if (pillar instanceof Dict) return pillar;
  throw new CommandError("The master could not compile this minion's pillar. See its log.");
}
