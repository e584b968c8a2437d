import { askDaemon } from '@brine/events';
import { dumpJson, type Value } from '@brine/values';
import type { Fleet } from './fleet.ts';
import { waitFor } from './wait.ts';

export const plain = (value: Value) => JSON.parse(dumpJson(value));

/** Asks the master's desk, which starts no process. */
export async function askMaster(fleet: Fleet, service: string) {
  return plain(await askDaemon(fleet.masterOptions(), service, null));
}

/** Waits until exactly these minions are connected. */
export function connected(fleet: Fleet, ids: string[]) {
  const now = async () => Object.keys(await askMaster(fleet, 'presence.connected')).join();
  return waitFor(`only ${ids} to be connected`, async () => (await now()) === ids.join(), 90);
}
