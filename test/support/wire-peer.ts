import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import {
  Cipher,
  generateKeyPair,
  generateNonce,
  type KeyObject,
  parsePrivateKey,
  rsaDecrypt,
  x931Sign,
} from '@brine/crypto';
import { bytesAt, RequestClient, seal, unseal } from '@brine/transport';
import { Dict, dict, dumpJson, type Fields, pack, unpack, type Value } from '@brine/values';
import type { Fleet } from './fleet.ts';

export async function exchange(fleet: Fleet, request: Fields | Uint8Array): Promise<Value> {
  const client = new RequestClient({ host: '127.0.0.1', port: fleet.retPort });
  const bytes = request instanceof Uint8Array ? request : pack(dict(request));
  return unpack(await client.request(bytes, 30_000).finally(() => client.close()));
}

function freshKey() {
  const { privatePem, publicPem } = generateKeyPair(2048);
  return { publicPem, privateKey: parsePrivateKey(privatePem) as KeyObject };
}

/** A minion's side of the protocol with every field open to the test. */
export class WirePeer {
  readonly id: string;
  readonly publicPem: string;
  readonly key: KeyObject;
  session = new Cipher();
  shared = new Cipher();
  /** Whose master it talks to. */
  fleet: Fleet;

  constructor(fleet: Fleet, id: string, { privateKey, publicPem } = freshKey()) {
    [this.fleet, this.id, this.publicPem, this.key] = [fleet, id, publicPem, privateKey];
  }

  /** One whose key is accepted, and that has signed in. */
  static async admitted(fleet: Fleet, id: string, version = 3) {
    const peer = new WirePeer(fleet, id);
    mkdirSync(join(fleet.masterDir, 'pki/minions'), { recursive: true });
    fleet.write(`master/pki/minions/${id}`, peer.publicPem);
    await peer.signIn({}, version);
    return peer;
  }

  /** Gives `accepted`, the reply's `ret`, or the bare text of a refusal. */
  async signIn(changes: Fields = {}, version: Value = 3) {
    const load = { cmd: '_auth', id: this.id, nonce: generateNonce(), pub: this.publicPem, ...changes };
    const reply = await exchange(this.fleet, { enc: 'clear', load, version });
    if (!(reply instanceof Dict)) return reply;
    const packed = bytesAt(reply, 'load');
    const answer = (packed ? unpack(packed) : reply.get('load')) as Dict;
    if (answer.has('ret')) return answer.get('ret');
    const cipher = (name: string) => new Cipher(String(rsaDecrypt(this.key, bytesAt(answer, name) as Buffer, 'sha1')));
    [this.session, this.shared] = [cipher('session'), cipher('aes')];
    return 'accepted';
  }

  /** A request that can be sent any number of times. `send` gives the decrypted answer, or what came in clear. */
  prepare(cmd: string, load: Fields = {}, envelope: Fields = {}) {
    const nonce = generateNonce();
    const cipher = envelope.version === 2 ? this.shared : this.session;
    const stamp = {
      id: this.id,
      nonce,
      ts: Math.floor(Date.now() / 1000),
      tok: x931Sign(this.key, Buffer.from('salt')),
    };
    const request = {
      enc: 'aes',
      load: seal(cipher, dict({ cmd, ...stamp, ...load })),
      version: 3,
      id: this.id,
      ...envelope,
    };
    return async (fleet = this.fleet) => {
      const reply = await exchange(fleet, request);
      const opened = unseal(cipher, reply, nonce);
      return opened === undefined ? reply : opened;
    };
  }

  request(cmd: string, load?: Fields, envelope?: Fields) {
    return this.prepare(cmd, load, envelope)();
  }

  /** The pillar that these grains get, as plain data. */
  async pillar(grains: Fields, more: Fields = {}) {
    const reply = (await this.request('_pillar', { grains, ...more })) as Dict;
    const cipher = new Cipher(String(rsaDecrypt(this.key, bytesAt(reply, 'key') as Buffer, 'sha1')));
    const signed = bytesAt(unseal(cipher, reply.get('pillar')) as Dict, 'data') as Buffer;
    return JSON.parse(dumpJson((unpack(signed) as Dict).get('pillar') ?? null));
  }
}
