import { param } from '@brine/plugin';
import {
  askToChangeKeys,
  byFolder,
  changeKeys,
  describeKeys,
  fingerprints,
  isCluster,
  KEY_FOLDERS,
  KEY_STATES,
  type KeyAction,
  type KeySelection,
  type KeyState,
  KeyStore,
  keyStatesNamed,
  listKeys,
  localKeyFiles,
  matchKeys,
  readKeyChanges,
} from '@brine/store';
import { listAt, str, textAt, textsAt } from '@brine/values';
import { type AnyRunner, defineRunner, type RunnerContext } from '../context.ts';

export function keyStoreOf({ opts }: RunnerContext): KeyStore {
  return new KeyStore(textAt(opts, 'pki_dir') ?? '');
}

export function changeSelected(context: RunnerContext, action: KeyAction, selection: KeySelection): void {
  const { invalid } = isCluster(context.opts)
    ? readKeyChanges(askToChangeKeys(context.ask, action, selection))
    : changeKeys(keyStoreOf(context), action, selection, context.opts, context.fire);
  for (const id of invalid) context.log.error(`Unable to accept invalid key for ${id}.`);
}

const match = param.texts();
const hash_type = param.text(null);

const list = defineRunner({
  name: 'key.list',
  doc: 'Lists the keys that are `accepted`, `pre` (or `unaccepted`), `rejected` or `denied`, or `all` of them.',
  params: { match: param.text() },
  run(context, args) {
    const store = keyStoreOf(context);
    const keys = byFolder(listKeys(store, keyStatesNamed(args.match) ?? []));
    return args.match.startsWith('all') ? keys.set('local', localKeyFiles(store)) : keys;
  },
});

const listAll = defineRunner({
  name: 'key.list_all',
  doc: "Lists the minions' keys by state, and the master's own key files.",
  params: {},
  run: (context) => list.call(context, { match: 'all' }),
});

const globMatch = defineRunner({
  name: 'key.glob_match',
  aliases: ['key.name_match'],
  doc: 'Lists the keys whose id fits a glob, by state.',
  params: { match },
  run: (context, args) => byFolder(matchKeys(keyStoreOf(context), KEY_STATES, args.match.join(','))),
});

const keyText = defineRunner({
  name: 'key.print',
  aliases: ['key.key_str'],
  doc: 'Gives the public keys whose id fits a glob, by state.',
  params: { match },
  run: (context, args) => describeKeys(keyStoreOf(context), args.match.join(','), (pem) => pem),
});

const finger = defineRunner({
  name: 'key.finger',
  doc: 'Gives the fingerprints of the keys whose name fits a glob, by state.',
  params: { match, hash_type },
  run: (context, args) =>
    fingerprints(keyStoreOf(context), args.match.join(','), args.hash_type ?? textAt(context.opts, 'hash_type')),
});

const fingerMaster = defineRunner({
  name: 'key.finger_master',
  doc: "Gives the fingerprint of the master's public key.",
  params: { hash_type },
  run: (context, args) => ({ local: finger.call(context, { match: 'master.pub', ...args }).get('local') ?? {} }),
});

/** The keys in `states` that have exactly one of the ids which `idsIn` gives for their state. */
function named(store: KeyStore, states: readonly KeyState[], idsIn: (state: KeyState) => string[]): KeySelection {
  const found = [...listKeys(store, states)].map(([state, ids]) => {
    const wanted = new Set(idsIn(state));
    return [state, ids.filter((id) => wanted.has(id))] as const;
  });
  return new Map(found.filter(([, ids]) => ids.length > 0));
}

/** Each change comes in two forms. Both return where the keys are afterwards. */
function changing(action: KeyAction, always: readonly KeyState[], optional: readonly KeyState[]): AnyRunner[] {
  const flags = Object.fromEntries(optional.map((state) => [`include_${state}`, param.flag(false)]));
  const statesFor = (args: Record<string, unknown>): KeyState[] => [
    ...always,
    ...optional.filter((state) => args[`include_${state}`]),
  ];
  const verb = `${action.charAt(0).toUpperCase()}${action.slice(1)}s`;
  const byGlob = defineRunner({
    name: `key.${action}`,
    doc: `${verb} the keys whose id fits a glob, and lists where such keys now are.`,
    params: { match, ...flags },
    run(context, args) {
      changeSelected(context, action, matchKeys(keyStoreOf(context), statesFor(args), args.match.join(',')));
      return globMatch.call(context, { match: args.match });
    },
  });
  const byId = defineRunner({
    name: `key.${action}_dict`,
    doc: `${verb} the keys named in a listing such as \`{minions_pre: [web1]}\`, and lists where they now are.`,
    params: { match: param.dict(), ...flags },
    run(context, args) {
      const store = keyStoreOf(context);
      const idsIn = (state: KeyState): string[] =>
        listAt(args.match, KEY_FOLDERS[state])?.map(str) ?? textsAt(args.match, KEY_FOLDERS[state]);
      changeSelected(context, action, named(store, statesFor(args), idsIn));
      return byFolder(named(store, KEY_STATES, () => KEY_STATES.flatMap(idsIn)));
    },
  });
  return [byGlob, byId];
}

export const keyFunctions: readonly AnyRunner[] = [
  list,
  listAll,
  globMatch,
  keyText,
  finger,
  fingerMaster,
  ...changing('accept', ['pending'], ['rejected', 'denied']),
  ...changing('reject', ['pending'], ['accepted', 'denied']),
  ...changing('delete', KEY_STATES, []),
];
