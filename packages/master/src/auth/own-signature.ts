import { join } from 'node:path';
import type { Digest } from '@brine/crypto';
import { OptionError, readTextIfExists } from '@brine/host';
import { loadSigningKey, signatureNames, signPublicKey } from '@brine/store';
import { type Dict, textAt, truthy } from '@brine/values';

/** Gives the signature of the master's own key that a sign-in carries under `master_sign_pubkey`. */
export function ownSignature(opts: Dict, publicPem: string): (digest: Digest) => string | undefined {
  const [isSigned, isStored] = [
    truthy(opts.get('master_sign_pubkey')),
    truthy(opts.get('master_use_pubkey_signature')),
  ];
  if (!isSigned) return () => undefined;
  if (isStored) {
    const paths = signatureNames(opts).map((name) => join(textAt(opts, 'pki_dir') ?? '', name));
    const stored = paths.map((path) => readTextIfExists(path)?.trim()).find(Boolean);
    if (stored) return () => stored;
    const problem = `master_use_pubkey_signature needs ${paths[0]}. Make it with: salt-key --gen-signature`;
    throw new OptionError(['master_use_pubkey_signature'], problem);
  }
  const signer = loadSigningKey(opts);
  const made = { sha1: signPublicKey(signer, publicPem, 'sha1'), sha224: signPublicKey(signer, publicPem, 'sha224') };
  return (digest) => made[digest];
}
