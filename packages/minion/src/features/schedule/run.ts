import { errorMessage, generateJid } from '@brine/host';
import { type Destination, destinationsOf } from '@brine/returners';
import { unlistJob } from '@brine/runtime';
import { describeRun, failedRun, type Run, reportForMaster, returnersOf } from '@brine/schedule';
import { Dict, dict, str, truthy } from '@brine/values';
import type { MinionCore } from '../../core.ts';

/** Runs a scheduled job in a worker. Its return goes to the master in the background, so an outage holds up no run. */
export async function runAndReport(core: MinionCore, run: Run, send: (result: Dict) => void): Promise<void> {
  const { opts, log, bus, workshop, returners } = core;
  const jid = generateJid();
  const result = describeRun(run, opts.get('id') ?? null, jid);
  let destinations: Destination[] = [];
  try {
    const general = [opts, workshop.data.pillar].map((source) => source.get('schedule_returner')).find(truthy);
    destinations = destinationsOf(opts, returnersOf(run, general));
    const isListed = truthy(run.settings.get('jid_include') ?? true);
    const details = dict({ job: result, args: run.args, kwargs: run.kwargs ?? new Dict(), isListed });
    result.update((await workshop.run('scheduled', details)) as Dict);
  } catch (error) {
    unlistJob(opts, jid);
    result.update(failedRun(`Unhandled exception running ${run.fun}: ${errorMessage(error)}`));
  }
  if (result.get('success') === false) {
    log.error(`The scheduled job '${run.name}' failed: ${str(result.get('return') ?? null).split('\n')[0]}`);
  }
  const report = reportForMaster(run, result, destinations.length > 0);
  if (report) {
    send(report);
    bus.fire('__schedule_return', dict({ cmd: '_return' }).update(report));
  }
  await returners.send(result, destinations);
}
