import * as crypto from 'node:crypto';

export type KeyObject = crypto.KeyObject;
export type Digest = 'sha1' | 'sha224';

/** The digest of `OAEP-SHA1` or `OAEP-SHA224`. A peer that names none means SHA-1. */
export function encryptionDigest(algorithm: unknown): Digest | undefined {
  return digestOf(algorithm, 'OAEP');
}

/** The digest of `PKCS1v15-SHA1` or `PKCS1v15-SHA224`. A peer that names none means SHA-1. */
export function signingDigest(algorithm: unknown): Digest | undefined {
  return digestOf(algorithm, 'PKCS1v15');
}

function digestOf(algorithm: unknown, padding: string): Digest | undefined {
  if (algorithm === undefined || algorithm === `${padding}-SHA1`) return 'sha1';
  return algorithm === `${padding}-SHA224` ? 'sha224' : undefined;
}

export function rsaEncrypt(key: KeyObject, data: Uint8Array, digest: Digest): Buffer {
  return crypto.publicEncrypt({ key, oaepHash: digest }, data);
}

/** Undefined unless the data was encrypted to this key. */
export function rsaDecrypt(key: KeyObject, data: Uint8Array, digest: Digest): Buffer | undefined {
  try {
    return crypto.privateDecrypt({ key, oaepHash: digest }, data);
  } catch {
    return undefined;
  }
}

export function rsaSign(key: KeyObject, data: Uint8Array, digest: Digest): Buffer {
  return crypto.sign(digest, data, key);
}

/** As `rsaSign`, on another thread. */
export function rsaSignAsync(key: KeyObject, data: Uint8Array, digest: Digest): Promise<Buffer> {
  return new Promise((resolve, reject) =>
    crypto.sign(digest, data, key, (error, signature) => (error ? reject(error) : resolve(signature))),
  );
}

const decryptionKeys = new WeakMap<KeyObject, Promise<crypto.webcrypto.CryptoKey>>();

/** As `rsaDecrypt`, on another thread. Only Web Crypto can do that, and it has no SHA-224. */
export async function rsaDecryptAsync(key: KeyObject, data: Uint8Array, digest: Digest): Promise<Buffer | undefined> {
  if (digest !== 'sha1') return rsaDecrypt(key, data, digest);
  const [{ subtle }, algorithm] = [crypto.webcrypto, { name: 'RSA-OAEP', hash: 'SHA-1' }];
  const imported =
    decryptionKeys.get(key) ??
    subtle.importKey('pkcs8', key.export({ type: 'pkcs8', format: 'der' }), algorithm, false, ['decrypt']);
  decryptionKeys.set(key, imported);
  return subtle.decrypt(algorithm, await imported, data).then(
    (plain) => Buffer.from(plain),
    () => undefined,
  );
}

export function rsaVerify(key: KeyObject, data: Uint8Array, signature: Uint8Array, digest: Digest): boolean {
  return crypto.verify(digest, data, key, signature);
}

/** Signs a short message itself, unhashed, with X9.31 padding. Node's own X9.31 mode refuses such input. */
export function x931Sign(key: KeyObject, message: Uint8Array): Buffer {
  const modulus = modulusOf(key);
  const signature = crypto.privateEncrypt(unpadded(key), x931Block(message, modulus.length));
  const complement = subtract(modulus, signature);
  return Buffer.compare(signature, complement) <= 0 ? signature : complement;
}

export function x931Verify(key: KeyObject, message: Uint8Array, signature: Uint8Array): boolean {
  const modulus = modulusOf(key);
  if (signature.length !== modulus.length || Buffer.compare(signature, modulus) >= 0) return false;
  const block = crypto.publicDecrypt(unpadded(key), signature);
  const expected = x931Block(message, modulus.length);
  return block.equals(expected) || subtract(modulus, block).equals(expected);
}

function unpadded(key: KeyObject): { key: KeyObject; padding: number } {
  return { key, padding: crypto.constants.RSA_NO_PADDING };
}

function x931Block(message: Uint8Array, size: number): Buffer {
  const filler = Buffer.alloc(size - message.length - 3, 0xbb);
  return Buffer.concat([Buffer.of(0x6b), filler, Buffer.of(0xba), message, Buffer.of(0xcc)]);
}

function modulusOf(key: KeyObject): Buffer {
  return Buffer.from(key.export({ format: 'jwk' }).n as string, 'base64url');
}

function subtract(a: Buffer, b: Buffer): Buffer {
  const difference = BigInt(`0x${a.toString('hex')}`) - BigInt(`0x${b.toString('hex')}`);
  return Buffer.from(difference.toString(16).padStart(a.length * 2, '0'), 'hex');
}
