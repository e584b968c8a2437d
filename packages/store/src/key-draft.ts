import { isDeepStrictEqual } from 'node:util';
import { KEY_STATES } from './key-listing.ts';
import { type KeyState, KeyStore } from './key-store.ts';

/** One id's keys. */
export type MinionKeys = Partial<Record<KeyState, string>>;

export interface KeyEdit {
  readonly id: string;
  readonly before: MinionKeys;
  readonly after: MinionKeys;
}

export function keysOf(folders: KeyStore, id: string): MinionKeys {
  const found = KEY_STATES.map((state) => [state, folders.read(state, id)]);
  return Object.fromEntries(found.filter(([, pem]) => pem !== undefined));
}

export function idsInFolders(folders: KeyStore): string[] {
  return [...new Set(KEY_STATES.flatMap((state) => folders.list(state)))];
}

/** Stands in for the key folders, and collects the changes to one id's keys instead of making them. */
export class KeyDraft extends KeyStore {
  private readonly id: string;
  private readonly before: MinionKeys;
  private readonly after: MinionKeys;

  constructor(pkiDir: string, id: string, keys: MinionKeys) {
    super(pkiDir);
    [this.id, this.before, this.after] = [id, keys, { ...keys }];
  }

  /** Undefined if nothing has changed. */
  get edit(): KeyEdit | undefined {
    const { id, before, after } = this;
    return isDeepStrictEqual(before, after) ? undefined : { id, before, after };
  }

  override read(state: KeyState): string | undefined {
    return this.after[state];
  }

  override write(state: KeyState, _: string, pem: string): void {
    this.after[state] = pem;
  }

  override move(_: string, from: KeyState, to: KeyState): void {
    const pem = this.after[from];
    this.remove(from);
    this.after[to] = pem;
  }

  override remove(state: KeyState): void {
    delete this.after[state];
  }
}
