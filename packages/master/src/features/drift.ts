import { errorMessage } from '@brine/host';
import { sequenceItems, str } from '@brine/values';
import type { Feature } from '../core.ts';
import { readDriftSettings } from '../drift/settings.ts';
import { DriftWatch } from '../drift/watch.ts';

/** A round of checks makes about this many jobs, however many minions there are. */
const JOBS_PER_ROUND = 30;
const LONGEST_TICK_SECONDS = 60;

/** Records every plan of a highstate. With the `drift` option it also asks for them. */
export const watchDrift: Feature = (core) => {
  const { opts, log, counters, activity, desk, cleanups, duties } = core;
  const settings = readDriftSettings(opts);
  const watch = new DriftWatch(core, settings);
  const complain = (error: unknown): void => {
    if (counters.add('drift_failures')) log.error(`Cannot keep track of drift: ${errorMessage(error)}`);
  };
  activity.on('return', (id, load) => {
    if (str(load.get('fun') ?? '').includes('state.')) watch.noteReturn(id, load).catch(complain);
  });
  desk.add('drift.report', (wanted) => watch.report(sequenceItems(wanted)?.map(str) ?? []));
  if (!settings) return;
  let last = Date.now() / 1000;
  const tick = (): void => {
    const [from, now] = [last, Date.now() / 1000];
    last = now;
    watch.checkDue(settings, from, now).catch(complain);
    if (duties?.has('health') ?? true) watch.forgetDeleted().catch(complain);
  };
  const seconds = Math.min(Math.max(1, (settings.splay || settings.interval) / JOBS_PER_ROUND), LONGEST_TICK_SECONDS);
  const timer = setInterval(tick, seconds * 1000);
  cleanups.add(() => clearInterval(timer));
};
