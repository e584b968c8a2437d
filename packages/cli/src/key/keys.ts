import { callWheel, type MasterLink } from '@brine/client';
import { askDaemon, fireIfRunning, type SaltEvent } from '@brine/events';
import { errorMessage, UserError } from '@brine/host';
import {
  askToChangeKeys,
  byFolder,
  changeKeys,
  describeKeys,
  fingerprints,
  KEY_FOLDERS,
  type KeyAction,
  type KeyChanges,
  type KeySelection,
  type KeyState,
  KeyStore,
  keyStatesNamed,
  listKeys,
  matchKeys,
  readKeyChanges,
} from '@brine/store';
import { Dict, dict, type Fields, str, textAt, textsAt, truthy, type Value } from '@brine/values';

/** The master's keys, as `salt-key` needs them. */
export interface Keys {
  list(state: string): Promise<Dict>;
  print(globs: string): Promise<Dict>;
  finger(globs: string): Promise<Dict>;
  match(states: readonly KeyState[], globs: string): Promise<KeySelection>;
  change(action: KeyAction, selection: KeySelection): Promise<KeyChanges>;
}

export function keysOnDisk(opts: Dict): Keys {
  const store = new KeyStore(textAt(opts, 'pki_dir') ?? '');
  return {
    list: async (state) => byFolder(listKeys(store, keyStatesNamed(state) ?? [])),
    print: async (globs) => describeKeys(store, globs, (pem) => pem),
    finger: async (globs) => fingerprints(store, globs, textAt(opts, 'hash_type')),
    match: async (states, globs) => matchKeys(store, states, globs),
    async change(action, selection) {
      const events: SaltEvent[] = [];
      try {
        return changeKeys(store, action, selection, opts, (tag, data) => events.push({ tag, data }));
      } finally {
        if (events.length > 0) await fireIfRunning(opts, events);
      }
    },
  };
}

/** The folders are a copy that the running master keeps, so it is asked first. Without it they may be out of date. */
export async function keysOfCluster(opts: Dict, warn: (message: string) => void): Promise<Keys> {
  const ask = (service: string, argument: Value): Promise<Value> =>
    askDaemon(opts, service, argument).catch((error) => {
      throw new UserError(`A cluster's keys need a running master that reaches the database. ${errorMessage(error)}`);
    });
  const fault = await ask('cluster.catch_up', null).then(
    () => undefined,
    (error: UserError) => error,
  );
  const copy = keysOnDisk(opts);
  const stale =
    (look: (words: string) => Promise<Dict>) =>
    (words: string): Promise<Dict> => {
      if (fault) warn(`This copy of the keys may be out of date. ${fault.message}`);
      return look(words);
    };
  return {
    list: stale(copy.list),
    print: stale(copy.print),
    finger: stale(copy.finger),
    match: (states, globs) => (fault ? Promise.reject(fault) : copy.match(states, globs)),
    change: async (action, selection) => readKeyChanges(await askToChangeKeys(ask, action, selection)),
  };
}

/** For a user who has logged in: each step is a wheel function, which the master checks. */
export function keysOfMaster(link: MasterLink): Keys {
  const wheel = async (name: string, kwargs: Fields): Promise<Dict> => {
    const { data } = await callWheel(link, { name: `key.${name}`, kwargs: dict(kwargs) });
    const answer = data.get('return') ?? null;
    if (!truthy(data.get('success')) || !(answer instanceof Dict)) throw new UserError(str(answer));
    return answer;
  };
  return {
    list: async (match) => new Dict([...(await wheel('list', { match }))].filter(([folder]) => folder !== 'local')),
    print: (match) => wheel('key_str', { match }),
    finger: (match) => wheel('finger', { match }),
    async match(states, match) {
      const found = await wheel('glob_match', { match });
      const selection = states.map((state) => [state, textsAt(found, KEY_FOLDERS[state])] as const);
      return new Map(selection.filter(([, ids]) => ids.length > 0));
    },
    async change(action, selection) {
      const others = action === 'delete' ? [] : [...selection.keys()].filter((state) => state !== 'pending');
      const flags = Object.fromEntries(others.map((state) => [`include_${state}`, true]));
      const after = await wheel(`${action}_dict`, { match: byFolder(selection), ...flags });
      const [ids, accepted] = [[...selection.values()].flat(), new Set(textsAt(after, KEY_FOLDERS.accepted))];
      const isInvalid = (id: string): boolean => action === 'accept' && !accepted.has(id);
      return { changed: ids.filter((id) => !isInvalid(id)), invalid: ids.filter(isInvalid) };
    },
  };
}
