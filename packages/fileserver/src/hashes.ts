import { createHash, type Hash } from 'node:crypto';
import { type BigIntStats, closeSync, openSync, readSync } from 'node:fs';
import { StatCache, type Watch } from '@brine/host';
import { PyError } from '@brine/values';

const HASH_TYPES = /^(?:md5|sha(?:1|224|256|384|512)|sha3_(?:224|256|384|512))$/;
const READ_BYTES = 256 * 1024;
const digests = new StatCache<string>(50_000);

/** Starts a digest, by the name that the `hash_type` option gives it. */
export function startHash(hashType: string): Hash {
  if (!HASH_TYPES.test(hashType)) throw new PyError('ValueError', `Invalid hash type: ${hashType}`);
  return createHash(hashType.replace('_', '-'));
}

/** A file's digest in hex. The file is read again only if it may have changed. */
export function hashFile(path: string, hashType: string, current?: BigIntStats): string {
  const compute = (watch: Watch): string => {
    watch(path);
    const hash = startHash(hashType);
    const buffer = Buffer.allocUnsafe(READ_BYTES);
    const fd = openSync(path, 'r');
    try {
      for (let count = readSync(fd, buffer); count > 0; count = readSync(fd, buffer)) {
        hash.update(buffer.subarray(0, count));
      }
    } finally {
      closeSync(fd);
    }
    return hash.digest('hex');
  };
  return digests.get(`${hashType}:${path}`, compute, current);
}
