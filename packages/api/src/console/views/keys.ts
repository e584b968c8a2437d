import { fingerprint } from '@brine/crypto';
import { statIfExists } from '@brine/host';
import { isValidMinionId, KEY_FOLDERS, KEY_STATES, KeyStore } from '@brine/store';
import { Dict, dict, listAt, textAt, toValue } from '@brine/values';
import { execute } from '../../clients/execute.ts';
import { wheelResult } from '../../clients/on-master.ts';
import { HttpError } from '../../http/errors.ts';
import type { KeyList, KeyRow, KeyState } from '../shapes.ts';
import type { Asked } from '../view.ts';

const KEYS_PER_PAGE = 50;
/** The states from which each action can move a key. */
const SOURCES = new Map<string, readonly KeyState[]>([
  ['accept', ['pending', 'rejected']],
  ['reject', ['pending', 'accepted']],
  ['delete', KEY_STATES],
]);

function open(asked: Asked): { store: KeyStore; state: KeyState; describe(id: string): KeyRow | undefined } {
  asked.require('wheel', 'key.list_all');
  asked.require('wheel', 'key.finger');
  const { opts } = asked.api;
  const store = new KeyStore(textAt(opts, 'pki_dir') ?? '');
  const state = KEY_STATES.find((name) => name === asked.text('state')) ?? 'pending';
  const describe = (id: string): KeyRow | undefined => {
    const [pem, stats] = isValidMinionId(id) ? [store.read(state, id), statIfExists(store.path(state, id))] : [];
    if (pem === undefined || !stats) return undefined;
    return { id, fingerprint: fingerprint(pem, textAt(opts, 'hash_type')), since: stats.mtimeMs / 1000 };
  };
  return { store, state, describe };
}

export function keys(asked: Asked): KeyList {
  const { store, state, describe } = open(asked);
  const page = asked.slice(
    store.list(state).filter((id) => id.includes(asked.text('find'))),
    KEYS_PER_PAGE,
  );
  const counts = Object.fromEntries(KEY_STATES.map((name) => [name, store.count(name)])) as KeyList['counts'];
  return { ...page, counts, rows: page.rows.flatMap((id) => describe(id) ?? []) };
}

/** Changes the keys whose fingerprints the user has seen, and none that have taken their place since. */
export async function changeKeys(asked: Asked): Promise<null> {
  const { state, describe } = open(asked);
  const action = asked.text('action');
  if (!SOURCES.get(action)?.includes(state))
    throw new HttpError(400, `A key that is ${state} cannot be changed in this way.`);
  const ids = (listAt(asked.fields, 'keys') ?? []).map((key) => {
    const [id = '', seen = ''] = key instanceof Dict ? [textAt(key, 'id'), textAt(key, 'fingerprint')] : [];
    if (describe(id)?.fingerprint === seen) return id;
    throw new HttpError(409, `The key of ${id} has changed since it was shown. Nothing was done.`);
  });
  const also = action !== 'delete' && state !== 'pending' ? { [`include_${state}`]: true } : {};
  const command = dict({ client: 'wheel', fun: `key.${action}_dict`, match: { [KEY_FOLDERS[state]]: ids }, ...also });
  const [answer = null] = await execute(asked.api, asked.request, [command], asked.session);
  wheelResult(toValue(answer));
  const unmoved = ids.filter((id) => describe(id));
  if (unmoved.length > 0)
    throw new HttpError(400, `These keys could not be changed: ${unmoved.join(', ')}. See the master's log.`);
  return null;
}
