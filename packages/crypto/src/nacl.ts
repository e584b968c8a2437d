import { randomBytes } from 'node:crypto';
import { DecryptionError } from './gpg.ts';

export const NACL_KEY_BYTES = 32;
const NONCE_BYTES = 24;

// Loaded on first use: few fleets need them.
const nacl = (): typeof import('tweetnacl') => require('tweetnacl');
const blake = (): typeof import('@noble/hashes/blake2') => require('@noble/hashes/blake2');

export function naclPublicKey(secretKey: Uint8Array): Uint8Array {
  return nacl().box.keyPair.fromSecretKey(secretKey).publicKey;
}

/** libsodium's sealed box: a throwaway public key, then the box. The nonce is a hash of both public keys. */
export function sealBox(data: Uint8Array, publicKey: Uint8Array): Buffer {
  const throwaway = randomBytes(NACL_KEY_BYTES);
  const sender = naclPublicKey(throwaway);
  return Buffer.concat([sender, nacl().box(data, sealNonce(sender, publicKey), publicKey, throwaway)]);
}

export function openSealedBox(box: Uint8Array, secretKey: Uint8Array): Buffer {
  if (box.length < NACL_KEY_BYTES) return opened(null);
  const sender = box.subarray(0, NACL_KEY_BYTES);
  const nonce = sealNonce(sender, naclPublicKey(secretKey));
  return opened(nacl().box.open(box.subarray(NACL_KEY_BYTES), nonce, sender, secretKey));
}

/** PyNaCl's secret box: the nonce, then the box. */
export function closeSecretBox(data: Uint8Array, key: Uint8Array): Buffer {
  const nonce = randomBytes(NONCE_BYTES);
  return Buffer.concat([nonce, nacl().secretbox(data, nonce, key)]);
}

export function openSecretBox(box: Uint8Array, key: Uint8Array): Buffer {
  if (box.length < NONCE_BYTES) return opened(null);
  return opened(nacl().secretbox.open(box.subarray(NONCE_BYTES), box.subarray(0, NONCE_BYTES), key));
}

function sealNonce(sender: Uint8Array, recipient: Uint8Array): Uint8Array {
  return blake().blake2b(Buffer.concat([sender, recipient]), { dkLen: NONCE_BYTES });
}

function opened(data: Uint8Array | null): Buffer {
  if (data) return Buffer.from(data);
  throw new DecryptionError('Could not decrypt a NaCl box, because the key is wrong or the box is damaged');
}
