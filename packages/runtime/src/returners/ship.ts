import { type Address, type Entry, type Feed, type Outcome, outcomeFromValue, shipmentToValue } from '@brine/returners';
import type { ReturnerWorkers } from './workers.ts';

/** A server that takes a connection and then says nothing costs this long, and one worker process. */
const DELIVERY_TIMEOUT_MS = 120_000;

/** Hands entries to a returner, through a pool of `returner` workers. */
export async function ship(
  pool: ReturnerWorkers,
  to: Address,
  feed: Feed,
  entries: readonly Entry[],
): Promise<Outcome> {
  const argument = shipmentToValue(to, feed, entries);
  return outcomeFromValue(await pool.run({ name: 'deliver', argument, timeoutMs: DELIVERY_TIMEOUT_MS }));
}
