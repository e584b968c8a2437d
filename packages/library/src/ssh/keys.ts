import { createHash, getHashes } from 'node:crypto';
import { CommandError } from '@brine/plugin';

const SHORT_NAMES = new Map([
  ['r', 'ssh-rsa'],
  ['rsa', 'ssh-rsa'],
  ['d', 'ssh-dss'],
  ['dsa', 'ssh-dss'],
  ['dss', 'ssh-dss'],
  ['e', 'ecdsa-sha2-nistp256'],
  ['ecdsa', 'ecdsa-sha2-nistp256'],
  ['ed25519', 'ssh-ed25519'],
]);

const PLAIN_TYPE = 'ssh-(?:rsa|dss|ed25519)|rsa-sha2-(?:256|512)|ecdsa-sha2-nistp(?:256|384|521)';
const CERTIFICATE = '(?:-cert-v01@openssh\\.com)?';
const HARDWARE_TYPE = 'sk-(?:ssh-ed25519|ecdsa-sha2-nistp256)(?:-cert-v01)?@openssh\\.com';
const KEY_TYPE = new RegExp(`^(?:(?:${PLAIN_TYPE})${CERTIFICATE}|${HARDWARE_TYPE})$`);

/** OpenSSH's name for a type of key, which may be given by a short one such as `rsa`. */
export function keyType(enc: string): string {
  const type = SHORT_NAMES.get(enc) ?? enc;
  if (!KEY_TYPE.test(type)) throw new CommandError(`Incorrect encryption key type '${enc}'.`);
  return type;
}

export function isKeyText(key: string): boolean {
  return key.length % 4 === 0 && /^[A-Za-z\d+/]+={0,2}$/.test(key);
}

/** Salt's form: the digest in hexadecimal, with colons. */
export function fingerprintOf(key: string, hashType: string | null): string {
  const algorithm = hashType?.toLowerCase() || 'sha256';
  if (!getHashes().includes(algorithm)) {
    throw new CommandError(`The fingerprint_hash_type ${algorithm} is not supported.`);
  }
  return createHash(algorithm)
    .update(Buffer.from(key, 'base64'))
    .digest('hex')
    .replace(/..(?!$)/g, '$&:');
}
