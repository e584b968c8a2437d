import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { Cipher, sameSecret } from '@brine/crypto';
import { type Identity, KeyStore, loadIdentity } from '@brine/store';
import { type Dict, numberAt, textAt } from '@brine/values';
import { AcceptedKeys } from './accepted-keys.ts';
import { Sessions } from './sessions.ts';

/** A minion that is further behind than this many rotations gets only the current key. */
const REMEMBERED_SHARED_KEYS = 32;

/** Every key that the master holds. */
export class Keyring {
  readonly identity: Identity;
  readonly folders: KeyStore;
  readonly accepted: AcceptedKeys;
  /** A cluster puts its own in their place. */
  sessions: Sessions;
  /** Known to all signed-in minions: it encrypts publications, and version 2 requests. */
  shared = new Cipher();
  /** On the monotonic clock, in milliseconds. */
  rotatedAt = performance.now();
  private earlierShared: string[] = [];

  constructor(opts: Dict) {
    const pkiDir = textAt(opts, 'pki_dir') ?? '';
    // Salt 3008 names the pair after the master, and leaves `master.pem` as a link that breaks if the folder moves.
    const ownName = (textAt(opts, 'id') ?? '').replace(/_master$/, '');
    const name = existsSync(join(pkiDir, `${ownName}.pem`)) ? ownName : 'master';
    this.identity = loadIdentity(pkiDir, name, numberAt(opts, 'keysize') ?? 2048, textAt(opts, 'key_pass'));
    this.folders = new KeyStore(pkiDir);
    this.accepted = new AcceptedKeys(this.folders);
    this.sessions = new Sessions(numberAt(opts, 'publish_session') ?? 0);
  }

  rotateShared(next = new Cipher(), ageMs = 0): void {
    this.earlierShared = [...this.earlierShared, this.shared.keyText].slice(-REMEMBERED_SHARED_KEYS);
    [this.shared, this.rotatedAt] = [next, performance.now() - ageMs];
  }

  /** The shared keys that came after one that a minion shows, for publications that it has yet to open. The current one is last. */
  sharedSince(known: string): string[] {
    const index = this.earlierShared.findIndex((keyText) => sameSecret(keyText, known));
    return [...(index < 0 ? [] : this.earlierShared.slice(index + 1)), this.shared.keyText];
  }
}
