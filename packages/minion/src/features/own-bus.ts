import { decodeBody } from '@brine/events';
import { Dict, dict, equals, truthy } from '@brine/values';
import type { MinionCore } from '../core.ts';
import { BacklogError } from '../link/errors.ts';

const PILLAR_REFRESHED = '/salt/minion/minion_pillar_refresh_complete';
const MODULES_REFRESHED = '/salt/minion/minion_mod_refresh_complete';

type Handler = (data: Dict, tag: string) => void | Promise<void>;

/** What Salt's minion does about events on its own bus, where scripts and `event.fire` put them. */
export function serveOwnBus(core: MinionCore): void {
  const { bus, desk, workshop, ready, inBackground } = core;
  const [forward, refreshPillar] = [forwarder(core), oneAtATime(() => workshop.refreshPillar())];
  const handlers: Record<string, Handler> = {
    fire_master: (data) => forward(loadOf(data)),
    _salt_error: (data, tag) => forward(dict({ pretag: null, data, tag })),
    pillar_refresh: refreshPillar,
    async grains_refresh(data) {
      const changed = !equals(workshop.data.grains, await workshop.refreshGrains());
      if (changed || truthy(data.get('force_refresh'))) await refreshPillar();
    },
    async module_refresh(data) {
      await workshop.refreshGrains();
      if (truthy(data.get('notify'))) bus.fire(MODULES_REFRESHED, dict({ complete: true }));
    },
  };
  const byPrefix = Object.entries(handlers);
  bus.addListener((tag, body) => {
    const [, handle] = byPrefix.find(([prefix]) => tag.startsWith(prefix)) ?? [];
    if (handle)
      inBackground(
        `act on the event ${tag}`,
        ready.then(() => handle(decodeBody(body).data, tag)),
      );
  });
  workshop.onPillar(() => bus.fire(PILLAR_REFRESHED, dict({ complete: true })));
  desk.add('event.fire', (event) => {
    bus.fire(...(event as [string, Dict]));
    return null;
  });
}

function loadOf(request: Dict): Dict {
  const [events, tag, pretag = null] = ['events', 'tag', 'pretag'].map((key) => request.get(key));
  if (truthy(events)) return dict({ pretag, events });
  if (!truthy(tag)) throw new Error("it has neither 'tag' nor 'events'");
  return dict({ pretag, data: request.get('data') ?? new Dict(), tag });
}

/** Sends events one after another, so that they arrive in order. */
function forwarder({ masters, counters, log }: MinionCore): (load: Dict) => Promise<void> {
  const onFault = (error: unknown): void => {
    if (!(error instanceof BacklogError)) throw error;
    if (counters.add('forwarded_events_dropped')) log.error(`Dropped an event: ${error.message}`);
  };
  return async (load) => {
    if (!masters) throw new Error('this minion has no master');
    const present = masters.present();
    const links = present.length > 0 ? present : [masters.leading];
    await Promise.all(links.map((link) => link.requestInTurn('_minion_event', load).catch(onFault)));
  };
}

/** Calls that come while `work` is under way share one more run of it. */
function oneAtATime(work: () => Promise<void>): () => Promise<void> {
  let current = Promise.resolve();
  let next: Promise<void> | undefined;
  const start = (): Promise<void> => {
    next = undefined;
    current = work();
    return current;
  };
  return () => (next ??= current.then(start, start));
}
