import { timingSafeEqual } from 'node:crypto';
import type { Stats } from 'node:fs';
import { join } from 'node:path';
import { cleanKey, fingerprint, type KeyObject, parsePublicKey, x931Verify } from '@brine/crypto';
import { statIfExists } from '@brine/host';
import { isValidMinionId, KEY_FOLDERS, type KeyStore } from '@brine/store';

const TOKEN_TEXT = Buffer.from('salt');
/** File times are coarse: a folder that changed more recently than this may change again, and show the same time. */
const SETTLED_MS = 2000;

export class AcceptedKey {
  readonly pem: string;
  readonly fingerprint: string;
  readonly key: KeyObject;
  private token: Uint8Array | undefined;

  constructor(pem: string, key: KeyObject) {
    this.pem = cleanKey(pem);
    this.fingerprint = fingerprint(pem);
    this.key = key;
  }

  /** A request's `tok` is a signature of a fixed word, so it needs checking only once. */
  issued(token: Uint8Array | undefined): boolean {
    if (!token) return false;
    if (!this.token && x931Verify(this.key, TOKEN_TEXT, token)) this.token = Uint8Array.from(token);
    return this.token?.length === token.length && timingSafeEqual(this.token, token);
  }
}

/** The accepted keys, parsed once. The folder is the truth: a key that is removed stops working on its next use. */
export class AcceptedKeys {
  private readonly store: KeyStore;
  private readonly parsed = new Map<string, { path: string; version: Version; key: AcceptedKey }>();
  private listing: { version: Version; ids: string[] } | undefined;

  constructor(store: KeyStore) {
    this.store = store;
  }

  get(id: string): AcceptedKey | undefined {
    const known = this.parsed.get(id);
    const path = known?.path ?? this.store.path('accepted', id);
    const stats = statIfExists(path);
    if (known && isAt(known.version, stats)) return known.key;
    this.parsed.delete(id);
    if (!stats?.isFile()) return undefined;
    const pem = this.store.read('accepted', id);
    const publicKey = pem && parsePublicKey(pem);
    if (!publicKey) return undefined;
    const key = new AcceptedKey(pem, publicKey);
    this.parsed.set(id, { path, version: versionOf(stats), key });
    return key;
  }

  /** Whether this is the accepted key of that id. Both may come from a stranger. */
  has(id: unknown, pem: string): boolean {
    return isValidMinionId(id) && this.get(id)?.pem === cleanKey(pem);
  }

  ids(): string[] {
    const stats = statIfExists(join(this.store.pkiDir, KEY_FOLDERS.accepted));
    if (this.listing && isAt(this.listing.version, stats)) return [...this.listing.ids];
    const isSettled = stats && Date.now() - stats.ctimeMs > SETTLED_MS;
    const ids = this.store.list('accepted');
    this.listing = isSettled ? { version: versionOf(stats), ids: [...ids] } : undefined;
    return ids;
  }
}

type Version = Pick<Stats, 'ino' | 'ctimeMs' | 'size'>;

function versionOf({ ino, ctimeMs, size }: Stats): Version {
  return { ino, ctimeMs, size };
}

function isAt({ ino, ctimeMs, size }: Version, stats: Stats | undefined): boolean {
  return stats?.ino === ino && stats.ctimeMs === ctimeMs && stats.size === size;
}
