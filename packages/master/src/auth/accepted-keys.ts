import { cleanKey, fingerprint, type KeyObject, parsePublicKey, sameSecret, x931Verify } from '@brine/crypto';
import { statIfExists } from '@brine/host';
import type { KeyStore } from '@brine/store';

const TOKEN_TEXT = Buffer.from('salt');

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
    return this.token !== undefined && sameSecret(this.token, token);
  }
}

/** The accepted keys, parsed once. The folder is the truth: a key that is removed stops working on its next use. */
export class AcceptedKeys {
  private readonly store: KeyStore;
  private readonly parsed = new Map<string, { version: string; key: AcceptedKey }>();

  constructor(store: KeyStore) {
    this.store = store;
  }

  get(id: string): AcceptedKey | undefined {
    const stats = statIfExists(this.store.path('accepted', id));
    const version = stats?.isFile() ? `${stats.ino}:${stats.ctimeMs}:${stats.size}` : undefined;
    const known = this.parsed.get(id);
    if (known && known.version === version) return known.key;
    this.parsed.delete(id);
    const pem = version && this.store.read('accepted', id);
    const publicKey = pem && parsePublicKey(pem);
    if (!publicKey) return undefined;
    const key = new AcceptedKey(pem, publicKey);
    this.parsed.set(id, { version, key });
    return key;
  }

  ids(): string[] {
    return this.store.list('accepted');
  }
}
