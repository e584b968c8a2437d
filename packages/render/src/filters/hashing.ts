import { randomBytes } from 'node:crypto';
import { type Callable, callValue, define, defineWithContext, getAttribute, toInt } from '@brine/jinja';
import { Dict, PyError, toBytes, truthy, type Value } from '@brine/values';
import { decodeBase64, hexDigest, hmac, newHash, sameSignature } from '../hashing.ts';
import { PyRandom } from '../random.ts';
import { integer, text, textOrData } from './arguments.ts';

const UUID_NAMESPACE = '91633ebf1c865e33935a28061f4b480e';

export function hashingFilters(): Callable[] {
  return [
    ...['md5', 'sha1', 'sha256', 'sha512'].map((name) =>
      define(name, ['instr'], (data) => hexDigest(name, textOrData(data))),
    ),
    define('base64_encode', ['instr'], (data) => toBytes(textOrData(data)).toString('base64')),
    define('base64_decode', ['instr'], (data) => decodeBase64(textOrData(data))),
    define('hmac', ['string', 'shared_secret', 'challenge_hmac'], (message, key, challenge) =>
      sameSignature(hmac('sha256', textOrData(key), textOrData(message), 'base64'), textOrData(challenge)),
    ),
    define('hmac_compute', ['string', 'shared_secret'], (message, key) =>
      hmac('sha256', textOrData(key), textOrData(message), 'hex'),
    ),
    ...['random_hash', 'rand_str'].map((name) => define(name, ['size', ['hash_type', null]], randomHash)),
    define('random_str', ['size'], (size) => randomBytes(integer(size)).toString('base64').slice(0, integer(size))),
    define('uuid', ['val'], uuid),
    defineWithContext('to_bytes', ['s', ['encoding', null], ['errors', 'strict']], (call, data, encoding, errors) => {
      if (data instanceof Uint8Array) return data;
      return callValue(getAttribute(text(data), 'encode', call), [encoding ?? 'utf-8', errors], new Dict(), call);
    }),
  ];
}

function randomHash(size: Value, algorithm: Value): string {
  const limit = BigInt(toInt(size));
  if (limit < 0n) throw new PyError('ValueError', 'the size must not be negative');
  return hexDigest(truthy(algorithm) ? text(algorithm) : 'md5', String(new PyRandom(null).below(limit + 1n)));
}

/** A version 5 UUID in Salt's own namespace. */
function uuid(name: Value): string {
  const digest = newHash('sha1').update(Buffer.from(UUID_NAMESPACE, 'hex')).update(textOrData(name)).digest();
  digest[6] = (digest.readUInt8(6) & 0x0f) | 0x50;
  digest[8] = (digest.readUInt8(8) & 0x3f) | 0x80;
  return digest.toString('hex', 0, 16).replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
}
