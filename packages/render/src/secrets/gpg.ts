import { dirname, join } from 'node:path';
import { DecryptionError, decryptGpgMessage, replaceGpgMessages } from '@brine/crypto';
import type { Context } from '@brine/plugin';
import { type Bytes, numberAt, textAt, textOrBytes, toBytes, truthy } from '@brine/values';

const MAX_CACHED = 10_000;
/** For `gpg_cache`. It is in memory alone, so that no plaintext reaches the disk. The oldest entry goes first. */
const cache = new Map<string, { plain: Buffer; expires: number }>();

/** Decrypts each PGP message within a text. */
export function decryptGpg(context: Context, data: string | Bytes): string | Bytes {
  const plain = replaceGpgMessages(toBytes(data), (message) => {
    try {
      return openMessage(context, message);
    } catch (error) {
      if (!(error instanceof DecryptionError) || context.opts.get('gpg_decrypt_must_succeed') !== false) throw error;
      context.log.warning(`${error.message}. It stays encrypted, since gpg_decrypt_must_succeed is off.`);
      return Buffer.from(message, 'latin1');
    }
  });
  return plain ? textOrBytes(plain) : data;
}

function openMessage(context: Context, message: string): Buffer {
  const keydir = keyFolder(context);
  if (!truthy(context.opts.get('gpg_cache'))) return decryptGpgMessage(message, keydir);
  const key = `${keydir}\0${message}`;
  const known = cache.get(key);
  if (known && known.expires > Date.now()) return known.plain;
  const plain = decryptGpgMessage(message, keydir);
  if (cache.size >= MAX_CACHED) cache.delete(cache.keys().next().value as string);
  cache.set(key, { plain, expires: Date.now() + (numberAt(context.opts, 'gpg_cache_ttl') ?? 0) * 1000 });
  return plain;
}

function keyFolder({ opts, grains, pillar }: Context): string {
  // On a master the grains are a minion's, which must not choose the keys.
  const places = opts.get('__role') === 'master' ? [opts] : [opts, grains, pillar];
  const chosen = places.map((place) => textAt(place, 'gpg_keydir')).find(Boolean);
  return chosen ?? join(dirname(textAt(opts, 'conf_file') ?? ''), 'gpgkeys');
}
