import { parsePublicKey } from '@brine/crypto';
import { BusUnavailableError, fireEvents, type SaltEvent } from '@brine/events';
import { type KeyState, type KeyStore, requestKeyRotation } from '@brine/store';
import { type Dict, dict, truthy } from '@brine/values';
import type { KeySelection } from './listing.ts';

export type KeyAction = 'accept' | 'reject' | 'delete';

export interface KeyChanges {
  readonly changed: string[];
  /** Ids whose file holds no usable public key. They stay where they are. */
  readonly invalid: string[];
}

/** Changes the selected keys, then tells a running master. It is told even if a later key fails. */
export async function changeKeys(
  store: KeyStore,
  action: KeyAction,
  selection: KeySelection,
  opts: Dict,
): Promise<KeyChanges> {
  const changes: KeyChanges = { changed: [], invalid: [] };
  const events: SaltEvent[] = [];
  let revoked = false;
  try {
    for (const [state, id] of [...selection].flatMap(([from, ids]) => ids.map((each) => [from, each] as const))) {
      const pub = store.read(state, id);
      // Someone else removed it while we were asking.
      if (pub === undefined) continue;
      if (action === 'accept' && !parsePublicKey(pub)) {
        changes.invalid.push(id);
        continue;
      }
      revoked ||= action !== 'accept' || store.read('accepted', id) !== undefined;
      if (action === 'delete') store.remove(state, id);
      else settle(store, id, state, `${action}ed`);
      changes.changed.push(id);
      const details = action === 'delete' ? { act: action, id } : { act: `${action}ed`, id, pub };
      events.push({ tag: 'salt/key', data: dict({ result: true, ...details }) });
    }
  } finally {
    if (revoked && truthy(opts.get('rotate_aes_key'))) requestKeyRotation(opts);
    if (events.length > 0) await announce(opts, events);
  }
  return changes;
}

/** Apart from a denied one, an id has one key in one state. */
function settle(store: KeyStore, id: string, from: KeyState, to: KeyState): void {
  store.move(id, from, to);
  for (const other of ['pending', 'rejected', 'accepted'] as const) if (other !== to) store.remove(other, id);
}

async function announce(opts: Dict, events: SaltEvent[]): Promise<void> {
  try {
    await fireEvents(opts, events);
  } catch (error) {
    // Keys may be managed while the master is stopped.
    if (!(error instanceof BusUnavailableError)) throw error;
  }
}
