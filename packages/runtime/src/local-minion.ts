import type { Logger } from '@brine/host';
import type { Context } from '@brine/plugin';
import { Dict, type Fields, type Value } from '@brine/values';
import { type CallResult, callFunction } from './call.ts';
import type { MinionData } from './context.ts';
import { collectAllGrains } from './extensions/grains.ts';
import { compileOwnPillar, openJob, type Supervisor } from './job-setting.ts';
import { localJob, publishedJob } from './jobs.ts';
import { whileListed } from './running-jobs.ts';

export interface LocalMinion {
  /** Runs one job. `details` adds to what other jobs see of it. */
  run(name: string, args?: readonly Value[], kwargs?: Dict, details?: Fields): CallResult;
  /** The context of a new job. */
  context(): Context;
}

/** A masterless minion within this process. */
export function openLocalMinion({ opts, log }: { opts: Dict; log: Logger }): LocalMinion {
  const data = lazyData(opts.copy().set('file_client', 'local').set('__cli', 'salt-call'), log);
  return {
    run: (name, args = [], kwargs = new Dict(), details = {}) => runCall({ data, log, name, args, kwargs, details }),
    context: () => openJob(data, localJob({ tgt: 'salt-call' }), log),
  };
}

export interface Call {
  readonly data: MinionData;
  readonly log: Logger;
  readonly name: string;
  readonly args: readonly Value[];
  readonly kwargs: Dict;
  readonly details?: Fields;
  /** The publication of the job that this call is a part of. */
  readonly parent?: Dict;
}

/** Runs a function as `salt-call` does. */
export function runCall({ data, log, name, args, kwargs, details, parent }: Call, supervisor?: Supervisor): CallResult {
  if (parent) return callFunction(openJob(data, publishedJob(parent), log, supervisor), name, args, kwargs);
  const job = localJob({ fun: name, pid: process.pid, jid: '', tgt: 'salt-call', ...details });
  const context = openJob(data, job, log, supervisor);
  const call = (): CallResult => callFunction(context, name, args, kwargs);
  return context.functions.get(name)?.instant ? call() : whileListed(data.opts, job, log, call);
}

/** Many functions need neither grains nor pillar, so each is made on first use. */
function lazyData(opts: Dict, log: Logger): MinionData {
  let grains: Dict | undefined;
  let pillar: Dict | undefined;
  return {
    opts,
    get grains() {
      grains ??= collectAllGrains(opts, log);
      return grains;
    },
    set grains(fresh) {
      grains = fresh;
    },
    get pillar() {
      pillar ??= compileOwnPillar(this, {}, log);
      return pillar;
    },
    set pillar(fresh) {
      pillar = fresh;
    },
  };
}
