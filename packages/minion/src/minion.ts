import { once } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import { EventBus, ServiceDesk } from '@brine/events';
import { Cleanups, Counters, errorMessage, type Logger } from '@brine/host';
import type { FollowScope } from '@brine/returners';
import { Returners } from '@brine/runtime';
import { DateTime, Dict, dict, equals, numberAt, textAt, textsAt, truthy } from '@brine/values';
import type { MinionCore } from './core.ts';
import { FEATURES } from './features/index.ts';
import { Jobs } from './jobs.ts';
import type { MasterLink } from './link/master-link.ts';
import { Masters } from './link/masters.ts';
import { announceChanges, serveLinkStatus } from './link-status.ts';
import { Presence } from './presence.ts';
import { Workshop } from './workshop.ts';

const RETURN_GRACE_MS = 3000;

/** Runs a minion until `signal` stops it. `onStarted` is called once it needs nothing more from its operator's shell. */
export async function runMinion(opts: Dict, log: Logger, signal: AbortSignal, onStarted: () => void): Promise<void> {
  const cleanups = new Cleanups();
  const stopped: Promise<unknown> = signal.aborted ? Promise.resolve() : once(signal, 'abort');
  let becomeReady = (): void => {};
  const ready = new Promise<void>((resolve) => {
    becomeReady = resolve;
  });
  try {
    const core = await assemble({ opts, log, cleanups, ready }, signal);
    for (const feature of FEATURES) await feature(core);
    onStarted();
    // A sign-in that hangs must not hold up a stop.
    await Promise.race([work(core, signal, becomeReady).then(() => stopped), stopped]);
  } finally {
    await cleanups.run();
  }
}

async function assemble(
  basis: Pick<MinionCore, 'opts' | 'log' | 'cleanups' | 'ready'>,
  signal: AbortSignal,
): Promise<MinionCore> {
  const { opts, log, cleanups } = basis;
  const counters = new Counters();
  const [bus, desk, workshop] = [
    new EventBus({ opts, log, counters }),
    new ServiceDesk(),
    new Workshop(opts, log, counters),
  ];
  const masters = opts.get('master_type') === 'disable' ? undefined : new Masters(opts, () => workshop.data.grains);
  if (masters) workshop.useMasters(masters);
  workshop.useDesk(desk);
  const inBackground = (what: string, work: Promise<unknown>): void =>
    void work.catch((error) => signal.aborted || log.error(`Cannot ${what}: ${errorMessage(error)}`));
  const announce: FollowScope['announce'] = (returner, what, fields) => {
    const tag = `salt/minion/${textAt(opts, 'id')}/returner/${returner}/${what}`;
    const event = dict({ pretag: null, tag, data: { returner, ...fields } });
    for (const to of masters?.audience() ?? [])
      inBackground(`send the event ${tag}`, to.request('_minion_event', event));
  };
  const returners = new Returners({ data: workshop.data, log, counters, announce });
  const jobs = new Jobs(workshop, masters, returners, log, counters);
  for (const part of [bus, desk, masters, returners]) cleanups.add(() => part?.close());
  cleanups.add(() => jobs.stop(RETURN_GRACE_MS));
  await Promise.all([bus.listen(), desk.listen(opts)]);
  return { ...basis, counters, bus, desk, workshop, masters, jobs, returners, inBackground };
}

async function work(core: MinionCore, signal: AbortSignal, becomeReady: () => void): Promise<void> {
  const { opts, workshop, masters, jobs, inBackground } = core;
  await workshop.addCustomGrains();
  const names = workshop.resolveNames();
  const pauseMs = Math.random() * (numberAt(opts, 'random_startup_delay') ?? 0) * 1000;
  if (pauseMs > 0) await delay(pauseMs, undefined, { signal }).catch(() => undefined);
  const onAdmitted = async (link?: MasterLink): Promise<void> => {
    const sent = workshop.data.grains;
    await workshop.refreshPillar(link);
    if (link) masters?.join(link);
    if (link) inBackground('announce the start', announceStart(workshop, link));
    // Pillar may depend on names that DNS had not yet given.
    const refreshIfNeeded = () => (equals(sent, workshop.data.grains) ? undefined : workshop.refreshPillar(link));
    inBackground('refresh pillar', names.then(refreshIfNeeded));
    becomeReady();
  };
  if (!masters) return onAdmitted();
  const [onPublication, onGap] = [jobs.accept.bind(jobs), jobs.catchUp.bind(jobs)];
  const onChange = announceChanges(core);
  const presence = new Presence({ ...core, masters, signal, onAdmitted, onPublication, onGap, onChange });
  serveLinkStatus(core, masters, presence);
  return presence.run();
}

async function announceStart({ data: { opts, grains } }: Workshop, link: MasterLink): Promise<void> {
  const id = textAt(opts, 'id');
  const wanted = textsAt(opts, 'start_event_grains');
  const shown =
    wanted.length > 0 ? new Dict([...grains].filter(([name]) => wanted.includes(name as string))) : undefined;
  const data = `Minion ${id} started at ${DateTime.now().strftime('%c')}`;
  const legacy = truthy(opts.get('enable_legacy_startup_events')) ? ['minion_start'] : [];
  for (const tag of [...legacy, `salt/minion/${id}/start`]) {
    await link.request('_minion_event', dict({ pretag: null, data, tag, grains: shown }));
  }
}
