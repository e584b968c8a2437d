import type { Cipher } from '@brine/crypto';
import { type Bytes, type Dict, pack, toBytes, unpack, type Value } from '@brine/values';

// Every plaintext starts with this, a relic of Salt's first serializer.
const PREFIX = 'pickle::';

/** Encrypts a value. A reply carries its request's nonce. */
export function seal(cipher: Cipher, value: Value, nonce = ''): Buffer {
  return cipher.encrypt(Buffer.from(PREFIX + nonce), pack(value));
}

/** Undefined unless the message was sealed with this key and this nonce. */
export function unseal(cipher: Cipher, message: Value | undefined, nonce = ''): Value | undefined {
  const sealed = asBytes(message);
  const plain = sealed && cipher.decrypt(sealed);
  const start = PREFIX.length + nonce.length;
  return plain?.toString('latin1', 0, start) === PREFIX + nonce ? unpack(plain.subarray(start)) : undefined;
}

/** A binary field. On the wire it is a string, and it arrives as text whenever it happens to be valid UTF-8. */
export function bytesAt(source: Dict, key: string): Bytes | undefined {
  return asBytes(source.get(key));
}

function asBytes(value: Value | undefined): Bytes | undefined {
  return typeof value === 'string' || value instanceof Uint8Array ? toBytes(value) : undefined;
}
