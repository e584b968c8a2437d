import { once } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import { Counters, errorMessage, type Logger } from '@brine/host';
import { DateTime, Dict, dict, equals, numberAt, textAt, textsAt, truthy } from '@brine/values';
import { Jobs } from './jobs.ts';
import { MasterLink } from './link/master-link.ts';
import { Presence } from './presence.ts';
import { Workshop } from './workshop.ts';

const RETURN_GRACE_MS = 3000;

/** Runs a minion until `signal` stops it. `onStarted` is called once it needs nothing more from its operator's shell. */
export async function runMinion(opts: Dict, log: Logger, signal: AbortSignal, onStarted: () => void): Promise<void> {
  if (opts.get('master_type') === 'disable') {
    onStarted();
    log.warning('master_type is disable, so this daemon has nothing to do. Use salt-call to run functions.');
    while (!signal.aborted) await delay(2 ** 30, undefined, { signal }).catch(() => undefined);
    return;
  }
  const counters = new Counters();
  const workshop = new Workshop(opts, log, counters);
  const link = new MasterLink(opts, () => workshop.data.grains);
  workshop.useMaster(link);
  const jobs = new Jobs(workshop, link, log, counters);
  const inBackground = (what: string, work: Promise<unknown>): void =>
    void work.catch((error) => signal.aborted || log.error(`Cannot ${what}: ${errorMessage(error)}`));
  const names = workshop.resolveNames();
  const grainsTimer = refreshGrainsRegularly(workshop, inBackground);
  const presence = new Presence({
    opts,
    log,
    counters,
    link,
    signal,
    async onAdmitted() {
      const sent = workshop.data.grains;
      await workshop.refreshPillar();
      inBackground('announce the start', announceStart(workshop, link));
      // Pillar may depend on names that DNS had not yet given.
      inBackground(
        'refresh pillar',
        names.then(() => (equals(sent, workshop.data.grains) ? undefined : workshop.refreshPillar())),
      );
    },
    onPublication: (load) => jobs.accept(load),
  });
  onStarted();
  try {
    const pauseMs = Math.random() * (numberAt(opts, 'random_startup_delay') ?? 0) * 1000;
    if (pauseMs > 0) await delay(pauseMs, undefined, { signal }).catch(() => undefined);
    // A sign-in that hangs must not hold up a stop.
    if (!signal.aborted) await Promise.race([presence.run(), once(signal, 'abort')]);
  } finally {
    clearInterval(grainsTimer);
    await jobs.stop(RETURN_GRACE_MS);
    link.close();
  }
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

function refreshGrainsRegularly(
  workshop: Workshop,
  inBackground: (what: string, work: Promise<unknown>) => void,
): NodeJS.Timeout | undefined {
  const minutes = Math.abs(numberAt(workshop.data.opts, 'grains_refresh_every') ?? 0);
  const refresh = async (): Promise<void> => {
    const before = workshop.data.grains;
    if (!equals(before, workshop.refreshGrains())) await workshop.refreshPillar();
  };
  return minutes > 0 ? setInterval(() => inBackground('refresh grains', refresh()), minutes * 60_000) : undefined;
}
