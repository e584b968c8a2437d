// The workers' side of beacons.
import { type BeaconSupplier, BUILT_IN, type Entry, readEntry, type WorkerBeacon } from '@brine/beacons';
import { CommandError, type Context } from '@brine/plugin';
import { compareText, Dict, dict, didYouMean, sequenceItems, type Value } from '@brine/values';
import { extensionBeacons } from './extensions.ts';

/** The sources of beacons that are not built in. */
const SUPPLIERS: readonly BeaconSupplier[] = [extensionBeacons];

function available(context: Context): string[] {
  return [...new Set([...BUILT_IN.keys(), ...SUPPLIERS.flatMap((each) => each.names(context))])].sort(compareText);
}

function supplierOf(context: Context, { module }: Entry): BeaconSupplier {
  const supplier = SUPPLIERS.find((each) => each.has(context, module));
  if (!supplier)
    throw new CommandError(`Beacon "${module}" is not available.${didYouMean(module, available(context))}`);
  return supplier;
}

const suppliedConfig = ({ name, items }: Entry): Value[] => [...items, dict({ _beacon_name: name })];

const STEPS = {
  available,
  poll(context: Context, entry: Entry, memory: Dict): Value {
    return [(BUILT_IN.get(entry.module) as WorkerBeacon).poll(context, entry, memory), memory];
  },
  validateSupplied: (context: Context, entry: Entry): Value =>
    supplierOf(context, entry).validate(context, entry.module, entry.config) ?? null,
  pollSupplied(context: Context, entry: Entry): Value {
    const events = sequenceItems(supplierOf(context, entry).poll(context, entry.module, suppliedConfig(entry)));
    if (!events?.every((event) => event instanceof Dict))
      throw new CommandError('It must return a list of dictionaries');
    return [...events];
  },
  closeSupplied(context: Context, entry: Entry): Value {
    supplierOf(context, entry).close(context, entry.module, suppliedConfig(entry));
    return null;
  },
};

export type BeaconStep = keyof typeof STEPS;

export function runBeaconStep(context: Context, request: Dict): Value {
  const entry = readEntry(request.get('name') as string, request.get('config') ?? null);
  return STEPS[request.get('step') as BeaconStep](context, entry, request.get('memory') as Dict);
}
