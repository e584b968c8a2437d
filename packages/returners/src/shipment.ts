import type { LogEntry } from '@brine/store';
import { Dict, dict, listAt, numberAt, str, textAt, type Value } from '@brine/values';
import { builtInSpec } from './settings.ts';

// What passes between a daemon and the worker that talks to a returner.

/**
 * What a returner is to make of its entries. `events`, `jobs` and `loads` read the master's events: as they are, as a
 * job cache, or as a job cache whose returns the minions write. `returns` reads a minion's spool.
 */
export type Feed = 'events' | 'jobs' | 'loads' | 'returns';

export type Entry = Pick<LogEntry, 'tag' | 'at' | 'body'>;

export interface Outcome {
  /** How many entries, from the first, need not be sent again. */
  readonly done: number;
  /** Why the returner will never take some of those. */
  readonly rejections: readonly string[];
  /** Why the rest could not be delivered. */
  readonly fault: string | undefined;
}

export interface Address {
  readonly name: string;
  readonly settings: Dict;
  readonly opts: Dict;
  readonly grains?: Dict;
  readonly pillar?: Dict;
}

const NETWORK_OPTIONS = /^(?:proxy_(?:host|port|username|password)|no_proxy|ca_bundle|http_connect_timeout)$/;

export function addressToValue({ name, settings, opts, grains, pillar }: Address): Dict {
  const keepSeconds = opts.get('keep_jobs_seconds');
  const network = new Dict([...opts].filter(([key]) => NETWORK_OPTIONS.test(str(key))));
  const custom = builtInSpec(opts, name) ? undefined : { opts, pillar };
  return dict({
    name,
    settings,
    grains,
    network,
    custom,
    keepSeconds,
    id: opts.get('id'),
    cachedir: opts.get('cachedir'),
  });
}

export function shipmentToValue(address: Address, feed: Feed, entries: readonly Entry[]): Dict {
  return addressToValue(address).update(dict({ feed, entries: entries.map(({ tag, at, body }) => [tag, at, body]) }));
}

export function outcomeFromValue(value: Value): Outcome {
  const outcome = value as Dict;
  const rejections = listAt(outcome, 'rejections') as string[];
  return { done: numberAt(outcome, 'done') ?? 0, rejections, fault: textAt(outcome, 'fault') };
}
