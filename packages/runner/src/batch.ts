import { type BatchRecord, listBatches, requestBatchStop } from '@brine/client';
import { param } from '@brine/plugin';
import { type Dict, dict, Float, numberAt, textAt } from '@brine/values';
import { defineRunner, type RunnerContext } from './context.ts';

function batches({ opts }: RunnerContext): BatchRecord[] {
  return listBatches(textAt(opts, 'cachedir') ?? '');
}

function summarize({ summary }: BatchRecord): Dict {
  return summary.update(
    dict({ age_seconds: new Float(Date.now() / 1000 - (numberAt(summary, 'last_progress') ?? 0)) }),
  );
}

const jid = param.text();

const status = defineRunner({
  name: 'batch.status',
  doc: 'Shows how far a job that runs in batches has come. None for any other jid.',
  params: { jid },
  run(context, args) {
    const batch = batches(context).find((each) => each.jid === args.jid);
    return batch ? summarize(batch) : null;
  },
});

const listActive = defineRunner({
  name: 'batch.list_active',
  doc: 'Lists the jobs that are running in batches, from `salt -b` or from an orchestration.',
  params: {},
  run: (context) =>
    batches(context)
      .filter(({ isRunning }) => isRunning)
      .map(summarize),
});

const stop = defineRunner({
  name: 'batch.stop',
  doc: 'Keeps a job that runs in batches from starting on more minions. With `kill`, those that are running it are stopped too.',
  params: { jid, kill: param.flag(false) },
  run(context, args) {
    const batch = batches(context).find((each) => each.jid === args.jid);
    if (!batch?.isRunning) {
      context.flagProblem();
      return false;
    }
    requestBatchStop(textAt(context.opts, 'cachedir') ?? '', batch.jid);
    if (args.kill)
      context.publisher.run({ tgt: batch.active, tgtType: 'list', fun: 'saltutil.kill_job', arg: [batch.jid] });
    return true;
  },
});

export const batchRunners = [status, listActive, stop];
