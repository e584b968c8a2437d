import { createPrivateKey, generatePrimeSync, type KeyObject } from 'node:crypto';
import { existsSync, linkSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { errorCode } from '@brine/host';

// Key N is made of the Nth pair out of a pool of primes, so 142 primes give 10,000 keys. They are valid and distinct,
// and anyone who has two that share a prime can break both: never accept them on a master that matters.

const POOL = join(__dirname, '../../.scratch/swarm-primes');
const EXPONENT = 65537n;
const PRIME_BITS = 1024;
/** Any two primes from here up make a modulus of the full length. */
const SMALLEST_PRIME = 3n << BigInt(PRIME_BITS - 2);

const primes = new Map<number, bigint>();

/** What surrounds the modulus in the DER form of such a public key. OpenSSL is slow to write it. */
const DER_BEFORE = '30820122300d06092a864886f70d01010105000382010f003082010a0282010100';
const DER_AFTER = '0203010001';

function pairOf(index: number): [bigint, bigint] {
  const row = Math.floor((1 + Math.sqrt(1 + 8 * index)) / 2);
  return [prime(row), prime(index - (row * (row - 1)) / 2)];
}

export function swarmPublicPem(index: number): string {
  const [p, q] = pairOf(index);
  const text = Buffer.from(DER_BEFORE + (p * q).toString(16) + DER_AFTER, 'hex').toString('base64');
  return `-----BEGIN PUBLIC KEY-----\n${text.replace(/.{64}/g, '$&\n')}\n-----END PUBLIC KEY-----\n`;
}

/** The same in every process of this checkout. */
export function swarmKey(index: number): { privateKey: KeyObject; publicPem: string } {
  const [p, q] = pairOf(index);
  const d = inverse(EXPONENT, (p - 1n) * (q - 1n));
  const parts = { n: p * q, e: EXPONENT, d, p, q, dp: d % (p - 1n), dq: d % (q - 1n), qi: inverse(q, p) };
  const key = { kty: 'RSA', ...Object.fromEntries(Object.entries(parts).map(([name, n]) => [name, base64url(n)])) };
  const privateKey = createPrivateKey({ key, format: 'jwk' });
  return { privateKey, publicPem: swarmPublicPem(index) };
}

function prime(index: number): bigint {
  const path = join(POOL, String(index));
  if (!primes.has(index)) {
    if (!existsSync(path)) addToPool(path);
    primes.set(index, BigInt(readFileSync(path, 'utf8')));
  }
  return primes.get(index) as bigint;
}

/** Of processes that do this at the same time, the first wins. */
function addToPool(path: string): void {
  let found = 0n;
  while (found < SMALLEST_PRIME || found % EXPONENT === 1n) found = generatePrimeSync(PRIME_BITS, { bigint: true });
  const draft = `${path}.${process.pid}`;
  mkdirSync(POOL, { recursive: true });
  writeFileSync(draft, String(found));
  try {
    linkSync(draft, path);
  } catch (error) {
    if (errorCode(error) !== 'EEXIST') throw error;
  } finally {
    rmSync(draft);
  }
}

function inverse(value: bigint, modulus: bigint): bigint {
  let [a, b, x, y] = [value % modulus, modulus, 1n, 0n];
  while (b !== 0n) {
    const quotient = a / b;
    [a, b, x, y] = [b, a - quotient * b, y, x - quotient * y];
  }
  return (x + modulus) % modulus;
}

function base64url(value: bigint): string {
  const hex = value.toString(16);
  return Buffer.from(hex.length % 2 ? `0${hex}` : hex, 'hex').toString('base64url');
}
