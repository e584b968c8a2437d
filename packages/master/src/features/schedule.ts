import { placeOf } from '@brine/config';
import { errorMessage, generateJid } from '@brine/host';
import { type Destination, destinationsOf } from '@brine/returners';
import { describeRun, failedRun, type Run, reportForMaster, returnersOf, Scheduler } from '@brine/schedule';
import { Dict, dict, dictAt, str, textAt } from '@brine/values';
import type { MasterCore } from '../core.ts';
import { whenOnDuty } from '../duties/term.ts';
import { shareTurns } from './shared-schedule.ts';

/** The `schedule` option, whose functions are runners. */
export async function runSchedule(core: MasterCore): Promise<void> {
  const schedule = dictAt(core.opts, 'schedule');
  if (!schedule?.size) return;
  const run = (job: Run): Promise<void> => runAndReport(core, job);
  await whenOnDuty(core, 'schedule', async (term) => {
    const scheduler = new Scheduler({
      ...core,
      placeOf: (key) => placeOf(core.opts, ['schedule', key]),
      ...(core.duties ? await shareTurns(term, schedule, run) : { run }),
    });
    term.cleanups.add(() => scheduler.stop());
    scheduler.configure(schedule);
  });
}

async function runAndReport(core: MasterCore, run: Run): Promise<void> {
  const { opts, log, bus, runners, returners } = core;
  const jid = generateJid();
  const result = describeRun(run, opts.get('id') ?? 'master', jid).set('pid', process.pid);
  let destinations: Destination[] = [];
  try {
    destinations = destinationsOf(opts, returnersOf(run, opts.get('schedule_returner')));
    const call = {
      name: run.fun,
      args: run.args,
      kwargs: run.kwargs ?? new Dict(),
      user: textAt(opts, 'user') ?? 'root',
    };
    const { value, status, success } = await runners.run({ ...call, client: 'runner', jid });
    if (status === 'misused' || status === 'failed') throw new Error(str(value));
    result.update(dict({ return: value, retcode: success ? 0 : 1, success: true }));
  } catch (error) {
    log.error(`The scheduled job '${run.name}' failed: ${errorMessage(error).trim().split('\n')[0]}`);
    result.update(failedRun(`Unhandled exception running ${run.fun}: ${errorMessage(error)}`));
  }
  const report = reportForMaster(run, result, destinations.length > 0);
  if (report) bus.fire('__schedule_return', dict({ cmd: '_return' }).update(report));
  await returners.send(result, destinations);
}
