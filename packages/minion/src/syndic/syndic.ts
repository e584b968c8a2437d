import { once } from 'node:events';
import { collectGrains } from '@brine/grains';
import { Cleanups, Counters, errorMessage } from '@brine/host';
import { openSpool } from '@brine/store';
import { DateTime, Dict, dict, textAt, truthy } from '@brine/values';
import type { MasterLink } from '../link/master-link.ts';
import { Masters } from '../link/masters.ts';
import { Presence } from '../presence.ts';
import { Collector } from './collector.ts';
import { Downlink } from './downlink.ts';
import type { SyndicScope } from './scope.ts';
import { Uplink } from './uplink.ts';

/** Runs a syndic until `signal` stops it. */
export async function runSyndic(given: Omit<SyndicScope, 'counters'>, onStarted: () => void): Promise<void> {
  const [cleanups, ending] = [new Cleanups(), new AbortController()];
  const scope = { ...given, counters: new Counters(), signal: ending.signal };
  const { opts, log } = scope;
  const stopped = given.signal.aborted ? Promise.resolve() : once(given.signal, 'abort');
  try {
    const spool = await openSpool(opts);
    cleanups.add(() => spool.close());
    const grains = truthy(opts.get('autosign_grains')) ? collectGrains(opts, log) : new Dict();
    const masters = new Masters(opts, () => grains);
    const uplink = new Uplink(scope, spool, masters);
    const [collector, downlink] = [new Collector(scope, spool, masters, uplink), new Downlink(scope, spool, masters)];
    cleanups.add(async () => {
      ending.abort();
      for (const part of [masters, downlink]) part.close();
      await Promise.all([collector.stopped(), uplink.stopped(), downlink.stopped()]);
    });
    await uplink.resume();
    await collector.start();
    onStarted();
    const presence = new Presence({
      ...scope,
      masters,
      onPublication: (publication, link) => downlink.accept(publication, link),
      onGap: () => uplink.hurry(),
      async onAdmitted(link) {
        masters.join(link);
        announceStart(opts, link).catch((error) => log.error(`Cannot announce the start: ${errorMessage(error)}`));
      },
    });
    await Promise.race([presence.run(), stopped]);
  } finally {
    await cleanups.run();
  }
}

async function announceStart(opts: Dict, link: MasterLink): Promise<void> {
  const id = textAt(opts, 'id');
  const data = `Syndic ${id} started at ${DateTime.now().strftime('%c')}`;
  const legacy = truthy(opts.get('enable_legacy_startup_events')) ? ['syndic_start'] : [];
  for (const tag of [...legacy, `salt/syndic/${id}/start`]) {
    await link.request('_minion_event', dict({ pretag: null, data, tag }));
  }
}
