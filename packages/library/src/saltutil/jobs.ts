import { constants } from 'node:os';
import { type Context, defineFunction, param } from '@brine/plugin';
import { Dict, fnmatch, str } from '@brine/values';

// All are instant, so that they still answer when every worker is busy.

const running = defineFunction({
  name: 'saltutil.running',
  doc: 'Lists the jobs that are running on this minion.',
  params: {},
  instant: true,
  run: (context) => context.minion.runningJobs(),
});

const isRunning = defineFunction({
  name: 'saltutil.is_running',
  doc: 'Lists the running jobs whose function matches a glob.',
  params: { fun: param.text() },
  instant: true,
  run: (context, { fun }) => context.minion.runningJobs().filter((job) => fnmatch(str(job.get('fun') ?? ''), fun)),
});

const findJob = defineFunction({
  name: 'saltutil.find_job',
  doc: 'Gives the details of a running job, or an empty dictionary.',
  params: { jid: param.text() },
  instant: true,
  run: (context, { jid }) => running.call(context).find((job) => job.get('jid') === jid) ?? new Dict(),
});

function signal(context: Context, jid: string, number: number): string {
  const pid = findJob.call(context, { jid }).get('pid');
  if (pid === undefined) return '';
  return context.minion.signalJob(jid, number)
    ? `Signal ${number} sent to job ${jid} at pid ${str(pid)}`
    : `Job ${jid} has no process: it is waiting for a worker, or has just finished`;
}

const signalJob = defineFunction({
  name: 'saltutil.signal_job',
  doc: 'Sends a signal, by its number, to a job and to the programs that it is running.',
  params: { jid: param.text(), sig: param.integer() },
  instant: true,
  run: (context, { jid, sig }) => signal(context, jid, sig),
});

function stoppers(verb: string, signalName: 'SIGTERM' | 'SIGKILL') {
  const number = constants.signals[signalName];
  return [
    defineFunction({
      name: `saltutil.${verb}_job`,
      doc: `Sends ${signalName} to a job and to the programs that it is running.`,
      params: { jid: param.text() },
      instant: true,
      run: (context, { jid }) => signal(context, jid, number),
    }),
    defineFunction({
      name: `saltutil.${verb}_all_jobs`,
      doc: `Sends ${signalName} to every running job.`,
      params: {},
      instant: true,
      run: (context) => running.call(context).map((job) => signal(context, str(job.get('jid') ?? ''), number)),
    }),
  ];
}

export const jobControlFunctions = [
  running,
  isRunning,
  findJob,
  signalJob,
  ...stoppers('term', 'SIGTERM'),
  ...stoppers('kill', 'SIGKILL'),
];
