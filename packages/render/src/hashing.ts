import { createHash, createHmac, getHashes, type Hash, timingSafeEqual } from 'node:crypto';
import { type Bytes, PyError, textOrBytes, toBytes } from '@brine/values';

type Data = string | Bytes;

/** A hash by its name in Python's `hashlib`. */
export function newHash(algorithm: string): Hash {
  return createHash(opensslName(algorithm));
}

function opensslName(algorithm: string): string {
  const name = algorithm
    .replace('sha3_', 'sha3-')
    .replace(/^blake2b$/, 'blake2b512')
    .replace(/^blake2s$/, 'blake2s256');
  if (!getHashes().includes(name)) throw new PyError('ValueError', `Invalid hash type: ${algorithm}`);
  return name;
}

export function hexDigest(algorithm: string, data: Data): string {
  return newHash(algorithm).update(data).digest('hex');
}

export function hmac(algorithm: string, key: Data, message: Data, encoding: 'hex' | 'base64'): string {
  return createHmac(opensslName(algorithm), key).update(message).digest(encoding);
}

/** Compares in constant time. */
export function sameSignature(expected: Data, given: Data): boolean {
  const [a, b] = [toBytes(expected), toBytes(given)];
  return a.length === b.length && timingSafeEqual(a, b);
}

/** Python's `b64decode`: foreign characters are skipped, but padding must be complete. Text if it is UTF-8. */
export function decodeBase64(encoded: Data): Data {
  let digits = '';
  for (const piece of toBytes(encoded)
    .toString('latin1')
    .match(/[A-Za-z0-9+/]+|=(?:[^A-Za-z0-9+/=]*=)?/g) ?? []) {
    const missing = 4 - (digits.length % 4);
    if (!piece.startsWith('=')) digits += piece;
    else if (missing <= Math.min(2, piece.length)) return textOrBytes(Buffer.from(digits, 'base64'));
  }
  if (digits.length % 4 !== 0) throw new PyError('Error', 'Incorrect padding');
  return textOrBytes(Buffer.from(digits, 'base64'));
}
