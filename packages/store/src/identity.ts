import { linkSync, mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { cleanKey, generateKeyPair, type KeyObject, parsePrivateKey, parsePublicKey, publicPemOf } from '@brine/crypto';
import { errorCode, readTextIfExists, UserError, writeFileAtomic } from '@brine/host';

/** A daemon's own key pair. */
export interface Identity {
  readonly privateKey: KeyObject;
  /** As it is sent to peers, who compare it as text. */
  readonly publicPem: string;
}

/** Reads `NAME.pem` and `NAME.pub` from a PKI folder, and creates them if this is the first start. */
export function loadIdentity(pkiDir: string, name: string, bits: number, passphrase?: string): Identity {
  const [privatePath, publicPath] = [join(pkiDir, `${name}.pem`), join(pkiDir, `${name}.pub`)];
  mkdirSync(pkiDir, { recursive: true, mode: 0o700 });
  const privatePem = readTextIfExists(privatePath) ?? createPrivateKeyFile(privatePath, bits, passphrase);
  const privateKey = parsePrivateKey(privatePem, passphrase);
  if (!privateKey) {
    throw new UserError(`${privatePath} is not an RSA private key of 2048 bits or more, or its passphrase is wrong`);
  }
  const derived = publicPemOf(privateKey);
  const stored = readTextIfExists(publicPath);
  if (stored === undefined) writeFileAtomic(publicPath, derived, { mode: 0o644 });
  const storedKey = parsePublicKey(stored ?? derived);
  if (!storedKey || publicPemOf(storedKey) !== derived) {
    throw new UserError(`${publicPath} is not the public half of ${privatePath}. Remove it to have it written again.`);
  }
  return { privateKey, publicPem: cleanKey(stored ?? derived) };
}

/** False once the key pair has been removed from the folder, or replaced. */
export function isCurrentIdentity(pkiDir: string, name: string, { publicPem }: Identity): boolean {
  return cleanKey(readTextIfExists(join(pkiDir, `${name}.pub`)) ?? '') === publicPem;
}

/** When a daemon and `salt-call` start together, both end up with the key of whichever was first. */
function createPrivateKeyFile(path: string, bits: number, passphrase: string | undefined): string {
  const candidate = `${path}.${process.pid}`;
  writeFileAtomic(candidate, generateKeyPair(bits, passphrase).privatePem, { mode: 0o400 });
  try {
    linkSync(candidate, path);
  } catch (error) {
    if (errorCode(error) !== 'EEXIST') throw error;
  } finally {
    rmSync(candidate);
  }
  return readTextIfExists(path) ?? '';
}
