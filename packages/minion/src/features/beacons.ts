import { setFlagsFromString } from 'node:v8';
import { combineBeacons, type Entry, readEntry, Station, type Surroundings, withEnabled } from '@brine/beacons';
import { placeOf } from '@brine/config';
import { watchStateRuns } from '@brine/runtime';
import { Dict, dict, dictAt, numberAt, textAt, truthy, typeName, type Value } from '@brine/values';
import { Courier } from '../beacons/courier.ts';
import { Sensors } from '../beacons/sensors.ts';
import type { MinionCore } from '../core.ts';
import type { Channel } from '../link/master-link.ts';

const SHORTEST_INTERVAL_SECONDS = 0.05;

/** Runs the beacons of the config and of pillar. Until there is one, it holds no timer, file or process. */
export function runBeacons(core: MinionCore): void {
  const { opts, log, bus, desk, workshop, cleanups, ready } = core;
  const sensors = new Sensors(core);
  let station: Station | undefined;
  let isRunning = false;
  let fromPillar = new Dict();

  const own = (): Dict => dictAt(opts, 'beacons') ?? new Dict();
  const apply = (mustRestart?: (entry: Entry) => boolean): null => {
    const beacons = combineBeacons(own(), fromPillar);
    if (!isRunning || (!station && beacons.size === 0)) return null;
    station ??= openStation(core, sensors, {
      placeOf: ({ name }) => (fromPillar.has(name) ? 'In pillar: ' : placeOf(opts, ['beacons', name])),
      onSpent({ name, config }) {
        if (!fromPillar.has(name)) set(name, withEnabled(config, false));
      },
    });
    station.configure(beacons, mustRestart);
    return null;
  };
  const set = (name: string, config: Value): null => {
    const beacons = own().copy();
    if (config === null) beacons.delete(name);
    else beacons.set(name, config);
    opts.set('beacons', beacons);
    return apply();
  };
  const restartSupplied = (): null => apply((entry) => !sensors.builtIn(entry));

  workshop.onPillar(() => {
    const { pillar } = workshop.data;
    const beacons = pillar.get('beacons') ?? null;
    // Pillar that failed to compile must not blind the minion.
    if (pillar.has('_errors') && beacons === null) return;
    if (truthy(beacons) && !(beacons instanceof Dict)) {
      log.error(`The 'beacons' of pillar must be a dictionary, not ${typeName(beacons)}. They stay as they were`);
      return;
    }
    fromPillar = dictAt(pillar, 'beacons') ?? new Dict();
    apply();
  });
  const start = (): void => {
    isRunning = true;
    apply();
  };
  if (truthy(opts.get('beacons_before_connect'))) start();
  else void ready.then(start);
  bus.addListener((tag) => void (tag.startsWith('beacons_refresh') && restartSupplied()));
  cleanups.add(async () => {
    isRunning = false;
    await Promise.all([station?.close(), sensors.close()]);
  });

  desk.add('beacons.list', () => [own(), fromPillar]);
  desk.add('beacons.available', () => sensors.available());
  desk.add('beacons.validate', async (pair) => (await sensors.fault(readEntry(...(pair as [string, Value])))) ?? null);
  desk.add('beacons.set', (pair) => set(...(pair as [string, Value])));
  desk.add('beacons.refresh', restartSupplied);
  desk.add('beacons.reset', () => {
    opts.set('beacons', new Dict());
    return apply();
  });
}

function openStation(core: MinionCore, sensors: Sensors, origins: Pick<Surroundings, 'placeOf' | 'onSpent'>): Station {
  const { opts, log, counters, cleanups, bus, masters } = core;
  // Under steady polling V8 would keep doubling its space for young objects, up to 32 MB, and keep it.
  setFlagsFromString('--semi-space-growth-factor=1');
  const couriers = new Map<Channel, Courier>();
  const courierTo = (master: Channel): Courier => {
    const deliver = (load: Dict) => master.request('_minion_event', load);
    const courier = couriers.get(master) ?? new Courier({ opts, log, counters, deliver });
    couriers.set(master, courier);
    return courier;
  };
  cleanups.add(() => {
    for (const courier of couriers.values()) courier.close();
  });
  return new Station({
    ...{ log, counters, ...origins, id: textAt(opts, 'id') ?? '', watchStateRuns: () => watchStateRuns(opts) },
    shortestMs: Math.max(SHORTEST_INTERVAL_SECONDS, numberAt(opts, 'loop_interval') ?? 1) * 1000,
    fault: (entry) => sensors.fault(entry),
    open: (entry, scope) => sensors.open(entry, scope),
    send(beacons) {
      for (const master of masters?.audience() ?? []) courierTo(master).add(beacons);
      bus.fire('__beacons_return', dict({ beacons }));
    },
  });
}
