import { Dict, didYouMean, numberAt, repr, str, truthy, type Value } from '@brine/values';

/** One key of the `beacons` option. */
export interface Entry {
  readonly name: string;
  readonly module: string;
  /** As it was written. */
  readonly config: Value;
  readonly isEnabled: boolean;
  readonly intervalSeconds: number | undefined;
  readonly runsOnce: boolean;
  readonly pausesForStateRuns: boolean;
  /** The config's items, without the keys that every beacon has. */
  readonly items: readonly Dict[];
  /** The same, merged. */
  readonly settings: Dict;
  /** What is wrong, whichever beacon it is. */
  readonly fault: string | undefined;
}

const COMMON_KEYS = ['enabled', 'interval', 'run_once', 'disable_during_state_run', 'beacon_module'];

const merged = (items: readonly Dict[]): Dict => new Dict(items.flatMap((item) => [...item]));

export function readEntry(name: string, config: Value): Entry {
  const written = [config].flat().filter((item) => item instanceof Dict);
  const all = merged(written);
  const module = truthy(all.get('beacon_module')) ? str(all.get('beacon_module') ?? null) : name;
  const items = written
    .map((item) => new Dict([...item].filter(([key]) => !COMMON_KEYS.includes(key as string))))
    .filter((item) => item.size > 0);
  return {
    ...{ name, module, config, items, settings: merged(items) },
    isEnabled: truthy(all.has('enabled') ? all.get('enabled') : true),
    intervalSeconds: numberAt(all, 'interval'),
    runsOnce: truthy(all.get('run_once')),
    pausesForStateRuns: truthy(all.get('disable_during_state_run')),
    fault: shapeFault(module, config) ?? intervalFault(module, all),
  };
}

function shapeFault(module: string, config: Value): string | undefined {
  if (!Array.isArray(config)) return must(module, 'be a list');
  return config.every((item) => item instanceof Dict) ? undefined : must(module, 'be a list of dictionaries');
}

function intervalFault(module: string, all: Dict): string | undefined {
  const given = all.get('interval') ?? null;
  if (!truthy(given) || (numberAt(all, 'interval') ?? -1) >= 0) return undefined;
  return must(module, `give interval as a number of seconds, not ${repr(given)}`);
}

export function must(module: string, what: string): string {
  return `Configuration for ${module} beacon must ${what}.`;
}

/** A warning for each key that is not among `known`. */
export function strayKeys(settings: Value | undefined, ...known: string[]): string[] {
  const keys = settings instanceof Dict ? settings.keys().map(str) : [];
  const hint = (key: string): string => (COMMON_KEYS.includes(key) ? '' : didYouMean(key, [...known, ...COMMON_KEYS]));
  return keys.filter((key) => !known.includes(key)).map((key) => `The key '${key}' has no effect there.${hint(key)}`);
}

/** The config, switched on or off. */
export function withEnabled(config: Value, enabled: boolean): Value {
  if (config instanceof Dict) return config.copy().set('enabled', enabled);
  const others = (Array.isArray(config) ? config : []).flatMap((item) => {
    if (!(item instanceof Dict && item.has('enabled'))) return [item];
    return item.size > 1 ? [new Dict([...item].filter(([key]) => key !== 'enabled'))] : [];
  });
  return enabled ? others : [...others, new Dict([['enabled', false]])];
}

/** What a minion runs. Pillar's beacons win over the minion's own, but not over `beacons.disable`. */
export function combineBeacons(own: Dict, fromPillar: Dict): Dict {
  const all = fromPillar.copy();
  for (const [name, config] of own) if (name === 'enabled' || !all.has(name)) all.set(name, config);
  return all;
}
