import { CommandError, param } from '@brine/plugin';
import { isFailedReturn } from '@brine/store';
import { compareText, Dict, dict, dictAt, numberAt, str, truthy } from '@brine/values';
import { defineRunner, type RunnerContext } from './context.ts';

const STATES = ['queued', 'running', 'done', 'failed', 'interrupted', 'expired', 'offline'] as const;

interface Standing {
  readonly state: (typeof STATES)[number];
  readonly detail?: string;
}

const PROBE = { fun: 'saltutil.find_job', tgtType: 'list', timeout: 3, gatherJobTimeout: 1 };

export const jobStatus = defineRunner({
  name: 'jobs.status',
  doc: `Tells where a job stands on each minion that it targeted: ${STATES.join(', ')}.`,
  params: { jid: param.text() },
  run(context, { jid }) {
    if (!truthy(context.opts.get('job_cache'))) throw new CommandError('jobs.status needs job_cache: True');
    const standings = standingsOf(context, jid);
    if ([...standings.values()].some(({ state }) => state !== 'done')) context.flagProblem();
    const count = (state: string): number => [...standings.values()].filter((each) => each.state === state).length;
    return {
      summary: new Dict(STATES.map((state): [string, number] => [state, count(state)]).filter(([, n]) => n > 0)),
      minions: new Dict([...standings].map(([id, standing]) => [id, dict({ ...standing })])),
    };
  },
});

function standingsOf(context: RunnerContext, jid: string): Map<string, Standing> {
  const read = (): { minions: string[]; returns: Dict } => {
    const job = context.history.find(jid);
    if (!job) throw new CommandError(`There is no job ${jid}`);
    return job;
  };
  let { minions, returns } = read();
  const silent = minions.filter((id) => !returns.has(id));
  const judge = silent.length > 0 ? inquire(context, jid, silent) : undefined;
  // A job that ended during the inquiry is no longer running, and its return is stored.
  if (judge) returns = read().returns;
  const ids = [...new Set([...minions, ...returns.keys().map(str)])].sort(compareText);
  return new Map(
    ids.map((id) => {
      const result = dictAt(returns, id);
      return [id, result || !judge ? ofResult(result ?? new Dict()) : judge(id)];
    }),
  );
}

function ofResult(result: Dict): Standing {
  if (truthy(result.get('interrupted'))) return { state: 'interrupted', detail: str(result.get('return') ?? null) };
  return { state: isFailedReturn(result) ? 'failed' : 'done' };
}

/** Asks the master and these minions what they know of the job. */
function inquire(context: RunnerContext, jid: string, ids: string[]): (id: string) => Standing {
  const health = context.ask('health.minions', ids) as Dict;
  const connected = ids.filter((id) => truthy(dictAt(health, id)?.get('connected')));
  const answers =
    connected.length > 0 ? context.publisher.run({ ...PROBE, tgt: connected, arg: [jid] }).returns : new Dict();
  const deliveries = context.ask('jobs.deliveries', jid) as Dict;
  const data = context.minionData();
  return (id) => {
    const grains = dictAt(dictAt(data, id) ?? new Dict(), 'grains');
    return ofSilence(dictAt(answers, id), dictAt(deliveries, id), grains !== undefined && !grains.has('brineversion'));
  };
}

function ofSilence(answer: Dict | undefined, delivery: Dict | undefined, isSalt: boolean): Standing {
  if (answer?.get('stage') === 'queued') return { state: 'queued', detail: 'It waits for a worker' };
  if (answer?.size) return { state: 'running' };
  if (isSalt && answer) {
    return {
      state: 'interrupted',
      detail: 'It is not running, and a Salt minion keeps no record of whether it started',
    };
  }
  if (delivery && !isSalt) {
    const deadline = new Date(numberAt(delivery, 'deadline') ?? 0).toISOString();
    if (truthy(delivery.get('expired'))) return { state: 'expired', detail: `The minion was not back by ${deadline}` };
    if (!truthy(delivery.get('taken'))) return { state: 'queued', detail: `It waits until ${deadline}` };
    if (answer) return { state: 'queued', detail: 'It is on its way to the minion' };
    return { state: 'offline', detail: 'The minion took the job, and has left' };
  }
  if (answer) return { state: 'offline', detail: 'The minion was away when the job was sent, and has not run it' };
  return { state: 'offline', detail: 'The minion does not answer' };
}
