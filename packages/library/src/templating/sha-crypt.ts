import { createHash } from 'node:crypto';

/** The digits of crypt's Base64, which are also the characters of a salt. */
export const CRYPT_DIGITS = './0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz';

export type CryptAlgorithm = 'sha256' | 'sha512';

const DEFAULT_ROUNDS = 5000;

/** A password hash for /etc/shadow, by the SHA-crypt specification. `setting` is a salt, or `rounds=N$salt`. */
export function shaCrypt(algorithm: CryptAlgorithm, password: string, setting: string): string {
  const [, written, saltText = ''] = /^(?:rounds=(\d+)\$)?([^$]{0,16})/.exec(setting) ?? [];
  const rounds = written === undefined ? DEFAULT_ROUNDS : Math.min(999_999_999, Math.max(1000, Number(written)));
  const digest = stretch(algorithm, Buffer.from(password), Buffer.from(saltText), rounds);
  const prefix = (algorithm === 'sha256' ? '$5$' : '$6$') + (written === undefined ? '' : `rounds=${rounds}$`);
  return `${prefix}${saltText}$${encode(digest)}`;
}

function stretch(algorithm: CryptAlgorithm, key: Buffer, salt: Buffer, rounds: number): Buffer {
  const hash = (...parts: Buffer[]): Buffer => createHash(algorithm).update(Buffer.concat(parts)).digest();
  const repeated = (part: Buffer, times: number): Buffer => hash(...Array<Buffer>(times).fill(part));
  const alternate = hash(key, salt, key);
  const lengthBits = key.length === 0 ? [] : [...key.length.toString(2)].reverse();
  let digest = hash(
    key,
    salt,
    Buffer.alloc(key.length, alternate),
    ...lengthBits.map((bit) => (bit === '1' ? alternate : key)),
  );
  const keyBytes = Buffer.alloc(key.length, repeated(key, key.length));
  const saltBytes = Buffer.alloc(salt.length, repeated(salt, 16 + digest.readUInt8(0)));
  for (let round = 0; round < rounds; round++) {
    const middle = [...(round % 3 ? [saltBytes] : []), ...(round % 7 ? [keyBytes] : [])];
    digest = round % 2 ? hash(keyBytes, ...middle, digest) : hash(digest, ...middle, keyBytes);
  }
  return digest;
}

/** Each group takes a byte from each third of the digest, in an order that rotates from one group to the next. */
function encode(digest: Buffer): string {
  const third = Math.floor(digest.length / 3);
  const turn = digest.length === 64 ? 1 : 2;
  const groups = Array.from({ length: third }, (_, group) =>
    [0, 1, 2].map((place) => group + third * ((place + group * turn) % 3)),
  );
  groups.push(digest.length === 64 ? [63] : [31, 30]);
  return groups
    .map((indexes) => {
      const bits = indexes.reduce((sum, index) => sum * 256 + digest.readUInt8(index), 0);
      return Array.from({ length: indexes.length + 1 }, (_, digit) => CRYPT_DIGITS[(bits >> (6 * digit)) & 63]).join(
        '',
      );
    })
    .join('');
}
