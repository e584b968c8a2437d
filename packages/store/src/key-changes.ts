import { parsePublicKey } from '@brine/crypto';
import { type Dict, dict, textsAt, truthy, type Value } from '@brine/values';
import type { KeySelection } from './key-listing.ts';
import { type KeyState, type KeyStore, requestKeyRotation } from './key-store.ts';

export type KeyAction = 'accept' | 'reject' | 'delete';

/** OpenSSL refuses to encrypt to a larger key. */
export const KEY_BITS = { least: 2048, most: 16384 };

export interface KeyChanges {
  readonly changed: string[];
  /** Ids whose file holds no usable public key. They stay where they are. */
  readonly invalid: string[];
}

/** Changes the selected keys, then hands `announce` the events for the bus, even if a later key fails. */
export function changeKeys(
  store: KeyStore,
  action: KeyAction,
  selection: KeySelection,
  opts: Dict,
  announce: (tag: string, data: Dict) => void,
): KeyChanges {
  const changes: KeyChanges = { changed: [], invalid: [] };
  const events: Dict[] = [];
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
      events.push(dict({ result: true, ...details }));
    }
  } finally {
    if (revoked && truthy(opts.get('rotate_aes_key'))) requestKeyRotation(opts);
    for (const data of events) announce('salt/key', data);
  }
  return changes;
}

type Ask<Answer> = (service: string, argument: Value) => Answer;

/** In a cluster the folders are only a copy, so the running master makes the change. It also announces it. */
export function askToChangeKeys<Answer>(ask: Ask<Answer>, action: KeyAction, selection: KeySelection): Answer {
  return ask('cluster.change_keys', [action, [...selection]]);
}

export function readKeyChanges(answer: Value): KeyChanges {
  return { changed: textsAt(answer as Dict, 'changed'), invalid: textsAt(answer as Dict, 'invalid') };
}

/** Apart from a denied one, an id has one key in one state. */
function settle(store: KeyStore, id: string, from: KeyState, to: KeyState): void {
  store.move(id, from, to);
  for (const other of ['pending', 'rejected', 'accepted'] as const) if (other !== to) store.remove(other, id);
}
