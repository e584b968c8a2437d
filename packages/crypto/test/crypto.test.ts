import { generateKeyPairSync } from 'node:crypto';
import { expect, it } from 'vitest';
import recorded from '../../../fixtures/wire/recorded.json';
import * as crypto from '../src/index.ts';

const { keys } = recorded;
const privateKey = crypto.parsePrivateKey(keys.private) as crypto.KeyObject;
const publicKey = crypto.parsePublicKey(keys.public) as crypto.KeyObject;
const hex = (text: string) => Buffer.from(text, 'hex');

it.each(Object.entries(keys.x931))("makes and checks Salt's X9.31 signature of %s", (text, signature) => {
  expect(crypto.x931Sign(privateKey, Buffer.from(text)).toString('hex')).toBe(signature);
  expect(crypto.x931Verify(publicKey, Buffer.from(text), hex(signature))).toBe(true);
  expect(crypto.x931Verify(publicKey, Buffer.from('other'), hex(signature))).toBe(false);
});

it.each(Object.entries(keys.signed))("makes Salt's %s signature", (algorithm, signature) => {
  const digest = crypto.signingDigest(algorithm) as crypto.Digest;
  expect(crypto.rsaSign(privateKey, Buffer.from('text'), digest).toString('hex')).toBe(signature);
  expect(crypto.rsaVerify(publicKey, Buffer.from('test'), hex(signature), digest)).toBe(false);
});

it.each(Object.entries(keys.encrypted))('opens what Salt encrypted with %s', (algorithm, data) => {
  const digest = crypto.encryptionDigest(algorithm) as crypto.Digest;
  expect(crypto.rsaDecrypt(privateKey, hex(data), digest)?.toString()).toBe('text');
  expect(crypto.rsaDecrypt(privateKey, hex(data).reverse(), digest)).toBeUndefined();
});

it("opens Salt's ciphertext, and nothing that was altered or cut", () => {
  const [cipher, sealed] = [new crypto.Cipher(keys.secret), hex(keys.sealed)];
  expect(cipher.decrypt(sealed)?.toString('latin1', 0, 40)).toBe(`pickle::${'n'.repeat(32)}`);
  for (let index = 0; index < sealed.length; index++) {
    const altered = Buffer.from(sealed);
    altered[index] ^= 1;
    expect([cipher.decrypt(altered), cipher.decrypt(sealed.subarray(0, index))]).toEqual([undefined, undefined]);
  }
});

it("gives Salt's fingerprint, whatever the line ends", () => {
  const spellings = [keys.public, keys.public.trim(), keys.public.replaceAll('\n', '\r\n')];
  expect(spellings.map((pem) => crypto.fingerprint(pem))).toEqual(Array(3).fill(keys.fingerprint));
});

it('takes only RSA public keys of a useful size', () => {
  const small = crypto.publicPemOf(generateKeyPairSync('rsa', { modulusLength: 1024 }).publicKey);
  const curve = crypto.publicPemOf(generateKeyPairSync('ed25519').publicKey);
  expect([small, curve, keys.private, 'junk', `${keys.public}junk`].map(crypto.parsePublicKey)).toEqual(
    Array(5).fill(undefined),
  );
});

it.each(['sha1', 'sha224'] as const)('signs and decrypts alike on another thread, with %s', async (digest) => {
  const text = Buffer.from('text');
  expect(await crypto.rsaSignAsync(privateKey, text, digest)).toEqual(crypto.rsaSign(privateKey, text, digest));
  expect(await crypto.rsaDecryptAsync(privateKey, crypto.rsaEncrypt(publicKey, text, digest), digest)).toEqual(text);
  expect(await crypto.rsaDecryptAsync(privateKey, text, digest)).toBeUndefined();
});

it('opens messages of every length in any order, and never repeats an IV', () => {
  const cipher = new crypto.Cipher();
  const texts = Array.from({ length: 600 }, (_, size) => Buffer.alloc(size, size));
  const sealed = texts.map((text) => cipher.encrypt(text));
  expect(sealed.toReversed().map((message) => cipher.decrypt(message))).toEqual(texts.toReversed());
  expect(new Set(sealed.map((message) => message.toString('hex', 0, 16))).size).toBe(texts.length);
});

it.each([65537, 3])('reads a public key with the exponent %i as OpenSSL does', (publicExponent) => {
  const key = generateKeyPairSync('rsa', { modulusLength: 2048, publicExponent }).publicKey;
  expect(crypto.parsePublicKey(crypto.publicPemOf(key))?.export({ format: 'jwk' })).toEqual(
    key.export({ format: 'jwk' }),
  );
});
