import { dirname, join } from 'node:path';
import { cleanKey, type Digest, fingerprint, type KeyObject, parsePublicKey, rsaVerify } from '@brine/crypto';
import { readTextIfExists, UserError, writeFileAtomic } from '@brine/host';
import { type Dict, textAt, truthy } from '@brine/values';
import { WrongMasterError } from './errors.ts';

export interface MasterKey {
  readonly pem: string;
  readonly key: KeyObject;
}

/** The master's public key, which a minion pins when it is first accepted. */
export class MasterKeyFile {
  readonly path: string;
  private readonly opts: Dict;

  constructor(opts: Dict) {
    this.opts = opts;
    const name = opts.get('__role') === 'syndic' ? 'syndic_master.pub' : 'minion_master.pub';
    this.path = join(textAt(opts, 'pki_dir') ?? '', name);
  }

  /** Read each time, so that an operator who removes the file need not restart the minion. */
  pinned(): MasterKey | undefined {
    const pem = truthy(this.opts.get('open_mode')) ? undefined : readTextIfExists(this.path);
    if (pem === undefined) return undefined;
    const key = parsePublicKey(pem);
    if (!key) throw new UserError(`${this.path} is not an RSA public key. Remove it to trust the master afresh.`);
    return { pem: cleanKey(pem), key };
  }

  pin({ pem }: MasterKey): void {
    writeFileAtomic(this.path, pem, { mode: 0o644 });
  }

  /** Whether any master is trusted whose key the operator has signed, and no other. */
  get needsSignature(): boolean {
    return truthy(this.opts.get('verify_master_pubkey_sign')) || truthy(this.opts.get('always_verify_signature'));
  }

  checkSignature(offered: MasterKey | undefined, signature: string | undefined, digest: Digest, master: string): void {
    const path = join(dirname(this.path), `${textAt(this.opts, 'master_sign_key_name')}.pub`);
    const signer = parsePublicKey(readTextIfExists(path) ?? '');
    if (!signer) throw new UserError(`verify_master_pubkey_sign needs the public signing key in ${path}`);
    if (!offered || !signature) {
      throw new WrongMasterError(`The master at ${master} sent no signature of its key. Set master_sign_pubkey there.`);
    }
    // Some releases of Salt sign the key as its file has it, with the last line break.
    const isValid = [offered.pem, `${offered.pem}\n`].some((text) =>
      rsaVerify(signer, Buffer.from(text), Buffer.from(signature, 'base64'), digest),
    );
    if (!isValid) throw new WrongMasterError(`The key of the master at ${master} is not signed with ${path}`);
  }

  get hasFingerprint(): boolean {
    return truthy(this.opts.get('master_finger'));
  }

  checkFingerprint({ pem }: MasterKey): void {
    const expected = textAt(this.opts, 'master_finger');
    const actual = fingerprint(pem, textAt(this.opts, 'hash_type'));
    const option = this.opts.get('__role') === 'syndic' ? 'syndic_finger' : 'master_finger';
    if (expected && expected.toLowerCase() !== actual) {
      throw new WrongMasterError(`The master's key has the fingerprint ${actual}, but ${option} is ${expected}`);
    }
  }
}
