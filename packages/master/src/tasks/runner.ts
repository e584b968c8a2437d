import { generateJid } from '@brine/host';
import { CommandError, type Context, Registry } from '@brine/plugin';
import { type AnyRunner, type FleetJob, type RunnerContext, runners, wheelFunctions, whyLacking } from '@brine/runner';
import {
  asMinionOptions,
  collectAllGrains,
  type Daemon,
  findRunner,
  listRunningJobs,
  localJob,
  openJob,
  runEngine,
  type Tasks,
} from '@brine/runtime';
import { Dict, dict, dictAt, didYouMean, numberAt, str, textsAt, type Value } from '@brine/values';
import type { RunnerCall, WorkerRequest } from '../runners/call.ts';
import { invokeRunner, misused } from '../runners/invoke.ts';

let registries: Record<RunnerCall['client'], Registry<AnyRunner>> | undefined;

/** What a runner's worker does. Its services are in `runners/services.ts`. */
export const runnerTasks: Tasks = {
  engine(argument, daemon) {
    const user = str((daemon.setup as Dict).get('user') ?? 'root');
    return runEngine(contextOf(daemon, generateJid(), user, () => {}).masterMinion(), argument as Dict);
  },
  runner(argument, daemon) {
    const [client, name, args, kwargs, jid, user, saltenv, tellStart] = argument as WorkerRequest;
    registries ??= { runner: new Registry(runners), wheel: new Registry(wheelFunctions) };
    if (tellStart) daemon.call('started');
    let isFlagged = false;
    const context = contextOf(daemon, jid, user, () => (isFlagged = true));
    const runner = client === 'runner' ? findRunner(context, name) : registries[client].get(name);
    if (!runner && whyLacking(name)) throw new CommandError(`${name} is not supported: ${whyLacking(name)}`);
    if (!runner)
      return dict({ ...misused(`'${name}' is not available.${didYouMean(name, registries[client].names())}`) });
    if (saltenv !== null && lacksSaltenv(runner, args, kwargs)) kwargs.set('saltenv', saltenv);
    const ending = invokeRunner(runner, context, args, kwargs);
    return dict({ ...ending, status: isFlagged && ending.status === 'ok' ? 'flagged' : ending.status });
  },
};

function lacksSaltenv({ params }: AnyRunner, args: Value[], kwargs: Dict): boolean {
  return Object.keys(params).indexOf('saltenv') >= args.length && !kwargs.has('saltenv');
}

function contextOf(daemon: Daemon, jid: string, user: string, flagProblem: () => void): RunnerContext {
  const ask: RunnerContext['ask'] = (service, argument = null) => daemon.call('ask', [service, argument]);
  const context: RunnerContext = {
    opts: daemon.setup as Dict,
    log: daemon.log,
    jid,
    user,
    ask,
    askIfRunning: (service, seconds) =>
      Object.fromEntries(daemon.call('askIfRunning', [service, Math.round(Math.min(seconds, 86_400) * 1000)]) as Dict),
    documents: (kind) => new Map(JSON.parse(daemon.call('documents', kind) as string)),
    publisher: { run: (job) => publish(context, job) },
    history: historyOf(daemon),
    minionData: () => daemon.call('minionData') as Dict,
    masterMinion: (changes, grains) => openMasterMinion(context, changes, grains),
    fire: (tag, data) => ask('master.fire', [tag, data]) === true,
    nextEvent(sockDir) {
      const [tag, data] = daemon.call('nextEvent', sockDir) as [string, Dict];
      return { tag, data };
    },
    print: (line) => daemon.call('print', line) === true,
    progress: (data) => void daemon.call('progress', data),
    warn: (message) => daemon.log.warning(message),
    flagProblem,
  };
  return context;
}

function publish({ ask, user }: RunnerContext, job: FleetJob): { returns: Dict; silent: string[] } {
  const { tgtType: tgt_type, gatherJobTimeout: gather_job_timeout, ...rest } = job;
  const request = dict({ ...rest, tgt_type, gather_job_timeout, user, expect_minions: true });
  const results = [...(ask('master.publish', request) as Dict)] as [string, Dict][];
  return {
    returns: new Dict(results.flatMap(([id, result]) => (result.has('ret') ? [[id, result.get('ret') ?? null]] : []))),
    silent: results.filter(([, result]) => !result.has('ret')).map(([id]) => str(id)),
  };
}

function historyOf(daemon: Daemon): RunnerContext['history'] {
  return {
    add(past) {
      const rows = past.map(({ jid, load, minions, returns }) => [
        jid,
        load,
        minions,
        returns.map(({ minion, result, receivedAt }) => [minion, result, receivedAt]),
      ]);
      const [jobs, returns] = daemon.call('addJobs', rows) as [number, number];
      return { jobs, returns };
    },
    list: () => daemon.call('listJobs') as Dict,
    query: (...question) => daemon.call('queryCache', question) as Dict,
    running: () => listRunningJobs(daemon.setup as Dict),
    find(jid) {
      const job = daemon.call('findJob', jid) as Dict | null;
      if (!job) return undefined;
      const [load, returns] = [dictAt(job, 'load') as Dict, dictAt(job, 'returns') as Dict];
      return { load, returns, minions: textsAt(job, 'minions'), endedAt: numberAt(job, 'endedAt') };
    },
  };
}

function openMasterMinion(
  { opts: masterOpts, log, jid, user, ask }: RunnerContext,
  changes?: Dict,
  given?: Dict,
): Context {
  // A template can change `opts`, and must not reach the next call.
  const opts = asMinionOptions(masterOpts).update(changes ?? []);
  let grains = given;
  const data = {
    opts,
    get grains() {
      grains ??= collectAllGrains(opts, log);
      return grains;
    },
    set grains(fresh) {
      grains = fresh;
    },
    pillar: new Dict(),
  };
  return openJob(data, localJob({ user }, jid), log, { ask });
}
