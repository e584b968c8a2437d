import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fingerprint } from '@brine/crypto';
import { listDirIfExists } from '@brine/host';
import { compareText, compileGlob, Dict } from '@brine/values';
import { KEY_FOLDERS, type KeyState, type KeyStore } from './key-store.ts';

/** In the order of Salt's listings. */
export const KEY_STATES: readonly KeyState[] = ['pending', 'rejected', 'accepted', 'denied'];

/** Ids by the state of their key. */
export type KeySelection = Map<KeyState, string[]>;

const LISTINGS: readonly [prefix: string, states: readonly KeyState[]][] = [
  ['acc', ['accepted']],
  ['pre', ['pending']],
  ['un', ['pending']],
  ['rej', ['rejected']],
  ['den', ['denied']],
  ['all', KEY_STATES],
];

/** The states that a word such as `acc` or `unaccepted` stands for. */
export function keyStatesNamed(word: string): readonly KeyState[] | undefined {
  return LISTINGS.find(([prefix]) => word.startsWith(prefix))?.[1];
}

function byName(a: string, b: string): number {
  return compareText(a.toLowerCase(), b.toLowerCase());
}

export function listKeys(store: KeyStore, states: readonly KeyState[]): KeySelection {
  return new Map(states.map((state) => [state, store.list(state).sort(byName)]));
}

/** A minion chooses its own id, so one that looks like a glob, such as `*`, is never used as a pattern again. */
export function matchKeys(store: KeyStore, states: readonly KeyState[], globs: string): KeySelection {
  const matches = matcher(globs);
  const matching = [...listKeys(store, states)].map(([state, ids]) => [state, ids.filter(matches)] as const);
  return new Map(matching.filter(([, ids]) => ids.length > 0));
}

function matcher(globs: string): (name: string) => boolean {
  const tests = globs.split(',').map(compileGlob);
  return (name) => tests.some((test) => test(name));
}

export function byFolder(selection: KeySelection): Dict {
  return new Dict([...selection].map(([state, ids]) => [KEY_FOLDERS[state], ids]));
}

/** Something about each matching key, worked out from its PEM. */
export function describeKeys(store: KeyStore, globs: string, describe: (pem: string) => string): Dict {
  const sections = [...matchKeys(store, KEY_STATES, globs)].map(([state, ids]): [string, Dict] => [
    KEY_FOLDERS[state],
    new Dict(ids.map((id) => [id, describe(store.read(state, id) ?? '')])),
  ]);
  return new Dict(sections);
}

/** The names of the master's own key files. */
export function localKeyFiles(store: KeyStore): string[] {
  return listDirIfExists(store.pkiDir)
    .filter((name) => /\.(pem|pub)$/.test(name))
    .sort(byName);
}

/** Fingerprints of minions' keys, and of the master's own files. */
export function fingerprints(store: KeyStore, globs: string, hashType: string | undefined): Dict {
  const finger = (pem: string): string => fingerprint(pem, hashType);
  const result = describeKeys(store, globs, finger);
  const own = localKeyFiles(store).filter(matcher(globs));
  const local = own.map((name) => [name, finger(readFileSync(join(store.pkiDir, name), 'utf8'))] as const);
  return local.length > 0 ? result.set('local', new Dict(local)) : result;
}
