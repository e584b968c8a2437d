import type { Context } from '@brine/plugin';
import { Dict, dict, type Fields, textAt, type Value } from '@brine/values';

// Services named `master.*` reach the master on this host, whether the code runs on it or on a minion beside it.

function userOf({ job }: Context): string | undefined {
  return textAt(job.publication, 'user');
}

/** Runs a job. Gives each minion's `ret`, `out`, `retcode` and `jid`, or `failed` for one that was expected in vain. */
export function publish(context: Context, job: Fields): Dict {
  return context.minion.ask('master.publish', dict({ ...job, user: userOf(context) })) as Dict;
}

export interface MasterCall {
  readonly client: 'runner' | 'wheel';
  readonly fun: string;
  readonly arg: readonly Value[];
  readonly kwarg: Dict;
  readonly saltenv?: string;
  /** The orchestration that the call is a step of. */
  readonly orchestrationJid?: Value;
}

const ORCHESTRATIONS = ['state.orchestrate', 'state.orch', 'state.sls'];

/** Runs runners or wheel functions side by side. Gives the data of each one's `ret` event. */
export function callMaster(context: Context, calls: readonly MasterCall[]): Dict[] {
  const requests = calls.map(({ orchestrationJid = null, ...call }) => {
    const { client, fun, arg } = call;
    const kwarg = call.kwarg.copy();
    if (orchestrationJid !== null && ORCHESTRATIONS.includes(fun)) kwarg.set('orchestration_jid', orchestrationJid);
    const details = client === 'runner' ? { args: arg, kwargs: kwarg } : { args: kwarg };
    announceStep(context, orchestrationJid, { type: client, name: fun, ...details });
    return dict({ ...call, kwarg, user: userOf(context) });
  });
  return context.minion.ask('master.run', requests) as Dict[];
}

/** Tells the bus what an orchestration is about to do. */
export function announceStep({ minion }: Context, jid: Value | undefined, step: Fields): void {
  if (typeof jid === 'string') minion.ask('master.fire', [`salt/run/${jid}/args`, dict(step)]);
}

/** Runners and wheel functions report failure by `success`, or by returning an `Error`. */
export function callSucceeded(report: Dict): boolean {
  const value = report.get('return');
  return report.get('success') === true && !(value instanceof Dict && value.has('Error'));
}
