import { placeOf } from '@brine/config';
import { namedTimes, Scheduler, saveSchedule, withChanges } from '@brine/schedule';
import { Dict, dict, dictAt, str, truthy, type Value } from '@brine/values';
import type { MinionCore } from '../../core.ts';
import { returnSender } from './returns.ts';
import { runAndReport } from './run.ts';

const MINE_JOB = '__mine_interval';
/** Salt's minion saves its own housekeeping with the users' jobs. Brine does that work in other ways. */
const HOUSEKEEPING = /^__(?:mine_interval|master_alive|master_failback|update_grains|proxy_keepalive)/;

/** The `schedule` of config and pillar, the regular update of the mine, and what the `schedule` module asks for. */
export function runSchedule(core: MinionCore): void {
  const { opts, log, desk, workshop, masters, cleanups } = core;
  const send = returnSender(core);
  const scheduler = new Scheduler({
    ...core,
    placeOf: (key) => (own.has(key) ? placeOf(opts, ['schedule', key]) : 'In pillar: '),
    run: (run) => runAndReport(core, run, send),
  });
  cleanups.add(() => scheduler.stop());
  let own = new Dict([...(dictAt(opts, 'schedule') ?? [])].filter(([name]) => !HOUSEKEEPING.test(str(name))));
  if (truthy(opts.get('mine_enabled'))) own.set(MINE_JOB, mineJob(opts));
  let hasPillar = false;
  let pillarJobs = new Dict();
  const apply = (): void => {
    opts.set('schedule', own);
    if (!hasPillar && !truthy(opts.get('scheduler_before_connect'))) return;
    const schedule = pillarJobs.copy().update(own);
    // A minion with nothing to put in the mine is left asleep.
    if (!hasPillar || !hasMineWork(core)) schedule.delete(MINE_JOB);
    scheduler.configure(schedule, namedTimes(workshop.data));
  };
  apply();
  workshop.onPillar(() => {
    const { pillar } = workshop.data;
    if (truthy(pillar.get('schedule')) && !dictAt(pillar, 'schedule'))
      log.error("Pillar's 'schedule' must be a dictionary");
    // Jobs that are missing from a broken pillar would stop, and then start afresh.
    if (hasPillar && pillar.has('_errors')) return;
    [hasPillar, pillarJobs] = [true, dictAt(pillar, 'schedule') ?? new Dict()];
    apply();
  });
  // The first master gets the mine from the run at the start.
  let joins = 0;
  masters?.onJoin(() => {
    if (masters.areSeveral && joins++ > 0) scheduler.runNow(MINE_JOB);
  });

  desk.add('schedule.read', () => {
    const names = [...pillarJobs.keys(), ...own.keys()].map(str);
    return dict({ own, pillar: pillarJobs, status: new Dict(names.map((name) => [name, scheduler.status(name)])) });
  });
  desk.add('schedule.change', (request) => {
    const [changes, persist] = request as [Dict, boolean];
    const changed = withChanges(own, changes);
    if (persist) saveSchedule(opts, changed);
    own = changed;
    apply();
    return null;
  });
  desk.add('schedule.run', (name) => scheduler.runNow(name as string) ?? null);
}

function mineJob(opts: Dict): Value {
  return dict({
    function: 'mine.update',
    minutes: opts.get('mine_interval'),
    jid_include: true,
    maxrunning: 2,
    run_on_start: true,
    return_job: truthy(opts.get('mine_return_job')),
    enabled: true,
  });
}

function hasMineWork({ opts, workshop: { data } }: MinionCore): boolean {
  const sources = [opts, data.pillar, dictAt(data.pillar, 'master')];
  return truthy(opts.get('mine_return_job')) || sources.some((source) => truthy(source?.get('mine_functions')));
}
