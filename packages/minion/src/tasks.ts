import {
  collectAllGrains,
  compileOwnPillar,
  type Daemon,
  localJob,
  type MinionData,
  openJob,
  publishedJob,
  resultToValue,
  runCall,
  runEngine,
  runPublication,
  type Supervisor,
  type Tasks,
  whileListed,
} from '@brine/runtime';
import { Dict, dict, type Value } from '@brine/values';
import { runBeaconStep } from './beacons/tasks.ts';
import { readCall } from './call-request.ts';
import { runJournalled } from './durable/in-worker.ts';
import { runScheduled } from './features/schedule/task.ts';
import { asPublished } from './link/origin.ts';

interface Opened {
  readonly data: MinionData;
  readonly details: Dict;
  readonly supervisor: Supervisor;
}

/** Each task decodes its own copy of the minion's data, so what a template changes ends with the job. */
function open(argument: Value, daemon: Daemon): Opened {
  const part = (name: string): Dict => (argument as Dict).get(name) as Dict;
  const origin = (argument as Dict).get('origin') ?? null;
  const request = (command: string, load = new Dict(), to?: string): Value =>
    daemon.call('request', [command, load, origin, to ?? null]);
  return {
    data: { opts: part('opts'), grains: part('grains'), pillar: part('pillar') },
    details: part('details'),
    supervisor: {
      master: (argument as Dict).get('hasMaster') ? { request } : undefined,
      ask: (argument as Dict).get('hasDaemon') ? (service, what) => daemon.call('ask', [service, what]) : undefined,
      adoptPillar: (pillar) => void daemon.call('adoptPillar', [pillar, origin]),
      refreshGrains: (collected) => daemon.call('refreshGrains', collected) as Dict,
    },
  };
}

/** What a minion's workers do. */
export const jobTasks: Tasks = {
  publication(argument, daemon) {
    const { data, details, supervisor } = open(argument, daemon);
    const publication = details.get('publication') as Dict;
    const job = publishedJob(asPublished(publication));
    const work = (): Dict =>
      whileListed(data.opts, job, daemon.log, () => runPublication(openJob(data, job, daemon.log, supervisor)));
    return details.get('journalled')
      ? runJournalled(data.opts, job.jid, publication, daemon, work)
      : dict({ result: work() });
  },
  scheduled(argument, daemon) {
    const { data, details, supervisor } = open(argument, daemon);
    const [publication, args, kwargs, isListed] = details.values() as [Dict, Value[], Dict, boolean];
    const job = publishedJob(publication);
    const run = (): Dict => runScheduled(openJob(data, job, daemon.log, supervisor), args, kwargs);
    return isListed ? whileListed(data.opts, job, daemon.log, run) : run();
  },
  call(argument, daemon) {
    const { data, details, supervisor } = open(argument, daemon);
    return resultToValue(runCall({ ...readCall(details), data, log: daemon.log }, supervisor));
  },
  beacon(argument, daemon) {
    const { data, details, supervisor } = open(argument, daemon);
    return runBeaconStep(openJob(data, localJob({}), daemon.log, supervisor), details);
  },
  engine(argument, daemon) {
    const { data, details, supervisor } = open(argument, daemon);
    return runEngine(openJob(data, localJob({}), daemon.log, supervisor), details);
  },
  grains: (argument, daemon) => collectAllGrains(open(argument, daemon).data.opts, daemon.log),
  pillar: (argument, daemon) => compileOwnPillar(open(argument, daemon).data, {}, daemon.log),
};
