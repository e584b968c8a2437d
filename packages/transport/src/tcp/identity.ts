import type { Cipher } from '@brine/crypto';
import { type Bytes, Dict, dict, MsgpackError, pack, textAt, unpack } from '@brine/values';
import { bytesAt, seal, unseal } from '../sealed.ts';

/** What a `tcp` subscriber sends first. `token` is the `tok` of its requests. */
export function subscriberIdentity(shared: Cipher, id: string, token: Uint8Array): Uint8Array {
  return pack(dict({ enc: 'aes', load: seal(shared, dict({ id, tok: token })), version: 3 }));
}

/** Who a subscriber claims to be. The caller must check the token. */
export function readSubscriberIdentity(shared: Cipher, message: Buffer): { id: string; token: Bytes } | undefined {
  try {
    const envelope = unpack(message, { maxItems: 100 });
    const load = envelope instanceof Dict ? unseal(shared, envelope.get('load')) : undefined;
    const [id, token] = load instanceof Dict ? [textAt(load, 'id'), bytesAt(load, 'tok')] : [];
    return id !== undefined && token ? { id, token } : undefined;
  } catch (error) {
    if (error instanceof MsgpackError) return undefined;
    throw error;
  }
}
