// The signature by which a minion trusts masters whose keys it has never seen.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import {
  cleanKey,
  type Digest,
  type KeyObject,
  parsePrivateKey,
  parsePublicKey,
  rsaSign,
  signingDigest,
} from '@brine/crypto';
import { readTextIfExists, statIfExists, UserError, writeFileAtomic } from '@brine/host';
import { type Dict, numberAt, textAt } from '@brine/values';
import { loadIdentity } from './identity.ts';

export interface SignatureRequest {
  /** The file of the signing key. Default: `master_sign_key_name` in `pki_dir`. */
  readonly priv?: string | undefined;
  /** The file of the key to sign. Default: the master's own. */
  readonly pub?: string | undefined;
  readonly folder?: string | undefined;
  /** Whether to make the default signing key if there is none. */
  readonly autoCreate: boolean;
  readonly bits?: number | undefined;
}

/** As it is stored and sent. */
export function signPublicKey(signer: KeyObject, pem: string, digest: Digest): string {
  return `${rsaSign(signer, Buffer.from(cleanKey(pem)), digest).toString('base64')}\n`;
}

/** Made if it is missing. */
export function loadSigningKey(opts: Dict, bits = numberAt(opts, 'keysize') ?? 2048): KeyObject {
  const name = textAt(opts, 'master_sign_key_name') ?? '';
  return loadIdentity(textAt(opts, 'pki_dir') ?? '', name, bits, textAt(opts, 'signing_key_pass')).privateKey;
}

/** The names that the stored signature may have: first that of Salt 3008, then that of 3006. */
export function signatureNames(opts: Dict): [string, ...string[]] {
  const named = textAt(opts, 'master_pubkey_signature');
  return named ? [named] : [`${textAt(opts, 'id')}_pubkey_signature`, 'master_pubkey_signature'];
}

/** Gives the file's path, and false if it was there already and is kept. */
export function writeKeySignature(opts: Dict, request: SignatureRequest): { path: string; isWritten: boolean } {
  const pkiDir = textAt(opts, 'pki_dir') ?? '';
  const [pub, folder] = [request.pub || join(pkiDir, 'master.pub'), request.folder || pkiDir];
  const pem = readTextIfExists(pub);
  if (pem === undefined) throw new UserError(`Public-key ${pub} does not exist`);
  if (!parsePublicKey(pem)) throw new UserError(`${pub} is not an RSA public key of 2048 bits or more`);
  if (!statIfExists(folder)?.isDirectory()) throw new UserError(`There is no folder ${folder} for the signature`);
  const path = join(folder, signatureNames(opts)[0]);
  if (existsSync(path)) return { path, isWritten: false };
  const digest = signingDigest(opts.get('publish_signing_algorithm')) ?? 'sha1';
  writeFileAtomic(path, signPublicKey(signerFor(opts, request), pem, digest), { mode: 0o644 });
  return { path, isWritten: true };
}

function signerFor(opts: Dict, { priv, autoCreate, bits }: SignatureRequest): KeyObject {
  const path = priv || join(textAt(opts, 'pki_dir') ?? '', `${textAt(opts, 'master_sign_key_name')}.pem`);
  const pem = readTextIfExists(path);
  if (pem === undefined && !priv && autoCreate) return loadSigningKey(opts, bits);
  if (pem === undefined) throw new UserError(`Private-key ${path} does not exist`);
  const key = parsePrivateKey(pem, textAt(opts, 'signing_key_pass'));
  if (!key) throw new UserError(`${path} is not an RSA private key of 2048 bits or more, or signing_key_pass is wrong`);
  return key;
}
