import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { Cipher } from '@brine/crypto';
import { type Identity, KeyStore, loadIdentity } from '@brine/store';
import { type Dict, numberAt, textAt } from '@brine/values';
import { AcceptedKeys } from './accepted-keys.ts';
import { Sessions } from './sessions.ts';

/** Every key that the master holds. */
export class Keyring {
  readonly identity: Identity;
  readonly folders: KeyStore;
  readonly accepted: AcceptedKeys;
  readonly sessions: Sessions;
  /** Known to all signed-in minions: it encrypts publications, and version 2 requests. */
  shared = new Cipher();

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

  rotateShared(): void {
    this.shared = new Cipher();
  }
}
