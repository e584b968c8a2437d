import {
  BadTargetError,
  type Job,
  LocalClient,
  narrowToSubset,
  noResponse,
  type Outcome,
  type Patience,
  runInBatches,
} from '@brine/client';
import { Dict, dict, type Literal, str, truthy, type Value } from '@brine/values';
import type { Client } from './client.ts';
import type { Lowstate } from './lowstate.ts';

type Work = (client: LocalClient, job: Job, patience: Patience) => Promise<Literal[]>;

export function readJob(low: Lowstate): Job {
  const [fun, tgt, args, kwargs] = [low.required('fun'), low.required('tgt'), low.args(), low.kwargs()];
  // `expr_form` is the older name, which pepper still sends.
  const [tgtType, olderType] = [low.text('tgt_type'), low.text('expr_form')];
  for (const key of ['module_executors', 'executor_opts', 'start_event']) {
    if (truthy(low.take(key))) low.fail(key, 'is not supported by Brine');
  }
  return {
    tgt,
    tgtType: tgtType ?? olderType ?? 'glob',
    delimiter: low.text('delimiter'),
    fun: Array.isArray(fun) ? fun.map(str) : str(fun),
    arg: kwargs.size > 0 ? [...args, dict({ __kwarg__: true }).update(kwargs)] : args,
    jid: low.text('jid') || undefined,
    deliverWithin: low.number('deliver_within'),
    metadata: low.take('metadata'),
    ret: low.text('ret'),
    retConfig: low.text('ret_config'),
    retKwargs: low.take('ret_kwargs'),
  };
}

/** `read` takes the client's own keys. */
function localClient(read: (low: Lowstate) => Work, nobody: Literal[] = [{}]): Client {
  return (low, api) => {
    const [job, work] = [readJob(low), read(low)];
    const patience = {
      timeout: low.number('timeout') || undefined,
      gatherJobTimeout: low.number('gather_job_timeout'),
    };
    low.take('full_return');
    low.ignore(low.rest.keys(), String(job.fun), api);
    return async (link) => {
      const client = new LocalClient(api.opts, link);
      try {
        return await work(client, job, patience);
      } catch (error) {
        if (error instanceof BadTargetError) return nobody;
        throw error;
      } finally {
        client.close();
      }
    };
  };
}

function byMinion(outcomes: readonly Outcome[], inFull: boolean): Dict {
  const shown = (outcome: Outcome): Value => {
    if (outcome.kind === 'silent') {
      const ret = noResponse(outcome.jid);
      return inFull ? dict({ out: 'no_return', ret, retcode: 1 }) : ret;
    }
    const { value, outputter, retcode, jid } = outcome;
    return inFull ? dict({ ret: value, out: outputter, retcode, jid }) : value;
  };
  return new Dict(outcomes.map((outcome) => [outcome.id, shown(outcome)]));
}

export const local = localClient((low) => {
  const inFull = low.flag('full_return');
  return async (client, job, patience) => [byMinion(await client.run(job, patience), inFull)];
});

export const localAsync = localClient(() => async (client, job) => {
  const publication = await client.publish(job);
  return [publication ? { jid: publication.jid, minions: publication.minions } : {}];
});

export const localSubset = localClient((low) => {
  const [inFull, count, olderCount] = [low.flag('full_return'), low.number('subset'), low.number('sub')];
  return async (client, job, patience) => {
    const narrowed = await narrowToSubset(client, job, olderCount ?? count ?? 3, patience);
    return [byMinion(await client.run(narrowed, patience), inFull)];
  };
});

export const localBatch = localClient((low) => {
  const [size = '10%', wait, failhard, isRaw] = [
    low.text('batch'),
    low.number('batch_wait'),
    low.flag('failhard'),
    low.flag('raw'),
  ];
  return async (client, job, patience) => {
    const items: Literal[] = [];
    for await (const event of runInBatches(client, job, { ...patience, size, wait, failhard })) {
      if (event.kind === 'returned' && isRaw)
        items.push({ data: event.event, tag: `salt/job/${event.jid}/ret/${event.id}` });
      else if (event.kind === 'returned' || event.kind === 'silent') items.push(byMinion([event], false));
    }
    return items;
  };
}, []);
