import { setTimeout as delay } from 'node:timers/promises';
import { Cipher, generateNonce, generateSecret, rsaDecrypt, rsaEncrypt, x931Sign } from '@brine/crypto';
import {
  bytesAt,
  PROTOCOL_VERSION,
  RequestClient,
  seal,
  subscriberIdentity,
  UnreachableError,
  unseal,
} from '@brine/transport';
import { Dict, dict, type Fields, numberAt, pack, repr, textAt, unpack, type Value } from '@brine/values';
import { swarmKey } from './keys.ts';
import type { MasterView } from './master-view.ts';
import { swarmId } from './plan.ts';

const RETRY_PAUSE_MS = 1000;
const ALGORITHMS = { enc_algo: 'OAEP-SHA1', sig_algo: 'PKCS1v15-SHA1' };

export class NotAcceptedError extends Error {}

export type Identity = ReturnType<typeof swarmKey> & { readonly id: string; readonly token: Buffer };

export function identityOf(index: number): Identity {
  const key = swarmKey(index);
  return { ...key, id: swarmId(index), token: x931Sign(key.privateKey, Buffer.from('salt')) };
}

interface Credentials {
  readonly session: Cipher;
  readonly publishPort: number;
  readonly isBrine: boolean;
}

/** One light minion's requests to one master. It sends what a real minion does, and keeps nothing on disk. */
export class Link {
  readonly master: MasterView;
  /** The keys to publications, the current one last. */
  sharedKeys: Cipher[] = [];
  credentials: Credentials | undefined;
  private readonly opts: Dict;
  private readonly self: Identity;
  private readonly client: RequestClient;
  private signingIn: Promise<Credentials> | undefined;

  constructor(opts: Dict, self: Identity, master: MasterView) {
    this.opts = opts;
    this.self = self;
    this.master = master;
    this.client = new RequestClient(master.endpoint);
  }

  signIn(): Promise<Credentials> {
    this.signingIn ??= this.authenticate().finally(() => {
      this.signingIn = undefined;
    });
    return this.signingIn;
  }

  async request(cmd: string, fields: Fields, nonce = generateNonce()): Promise<Value> {
    const { id, token } = this.self;
    for (let attempt = 0; attempt < 2; attempt++) {
      const { session } = this.credentials ?? (await this.signIn());
      const load = seal(session, dict({ cmd, id, ...fields, nonce, ts: Math.floor(Date.now() / 1000), tok: token }));
      const envelope = { enc: 'aes', load, version: PROTOCOL_VERSION, id, ...ALGORITHMS };
      const reply = await this.exchange(envelope, numberAt(this.opts, 'request_channel_timeout') ?? 60);
      const answer = cmd === '_pillar' ? this.openPillar(reply, nonce) : unseal(session, reply, nonce);
      if (answer !== undefined) return answer;
      if (this.credentials?.session === session) this.credentials = undefined;
    }
    throw new Error(`${this.master.address} refused ${cmd}`);
  }

  /** With the few tries that a real minion gives to a request that it has no other way to repeat. */
  async insist(cmd: string, fields: Fields): Promise<Value> {
    const [nonce, tries] = [generateNonce(), numberAt(this.opts, 'request_channel_tries') ?? 3];
    for (let attempt = 1; ; attempt++) {
      try {
        return await this.request(cmd, fields, nonce);
      } catch (error) {
        if (!(error instanceof UnreachableError) || attempt >= tries) throw error;
        await delay(RETRY_PAUSE_MS * attempt);
      }
    }
  }

  async renewSharedKeys(): Promise<void> {
    const after = this.sharedKeys.at(-1)?.keyText;
    const keys = this.credentials?.isBrine && (await this.request('brine_shared_keys', { after }));
    if (Array.isArray(keys)) this.sharedKeys = keys.map((text) => new Cipher(String(text)));
    else await this.signIn();
  }

  /** How a `tcp` subscription says who it is. */
  get identity(): Uint8Array | undefined {
    const shared = this.master.endpoint.transport === 'tcp' ? this.sharedKeys.at(-1) : undefined;
    return shared && subscriberIdentity(shared, this.self.id, this.self.token);
  }

  close(): void {
    this.client.close();
  }

  private async authenticate(): Promise<Credentials> {
    const { self, master, opts } = this;
    const nonce = generateNonce();
    // The master does the work of answering this challenge. Its signature is proof enough here.
    const token = master.key && rsaEncrypt(master.key, Buffer.from(generateSecret()), 'sha1');
    const load = dict({ cmd: '_auth', id: self.id, nonce, ...ALGORITHMS, token, pub: self.publicPem });
    const seconds = (numberAt(opts, 'auth_timeout') ?? 5) * (numberAt(opts, 'auth_tries') ?? 1);
    const reply = await this.exchange({ enc: 'clear', load, version: PROTOCOL_VERSION }, seconds);
    const packed = reply instanceof Dict && bytesAt(reply, 'load');
    if (!packed) throw new Error(`${master.address} answered the sign-in with ${repr(reply)}`);
    const answer = unpack(packed) as Dict;
    if (answer.has('ret')) throw new NotAcceptedError(`${master.address} has not accepted the key`);
    master.pin(textAt(answer, 'pub_key') ?? '');
    if (!master.hasSigned(packed, bytesAt(reply, 'sig')) || answer.get('nonce') !== nonce) {
      throw new Error(`The answer to the sign-in is not from ${master.address}`);
    }
    this.sharedKeys = [master.sharedKey(bytesAt(answer, 'sig') ?? Buffer.of(), () => this.secret(answer, 'aes'))];
    const session = new Cipher(this.secret(answer, 'session').toString());
    this.credentials = { session, publishPort: Number(answer.get('publish_port')), isBrine: answer.has('brine') };
    return this.credentials;
  }

  private openPillar(reply: Value, nonce: string): Value | undefined {
    if (!(reply instanceof Dict)) return undefined;
    const signed = unseal(new Cipher(this.secret(reply, 'key').toString()), reply.get('pillar')) as Dict;
    const data = bytesAt(signed, 'data');
    const content = this.master.hasSigned(data, bytesAt(signed, 'sig')) ? (unpack(data) as Dict) : undefined;
    return content?.get('nonce') === nonce ? content.get('pillar') : undefined;
  }

  private secret(fields: Dict, name: string): Buffer {
    const secret = rsaDecrypt(this.self.privateKey, bytesAt(fields, name) ?? Buffer.of(), 'sha1');
    if (!secret) throw new Error(`${this.master.address} did not encrypt '${name}' to this minion's key`);
    return secret;
  }

  private async exchange(envelope: Fields, seconds: number): Promise<Value> {
    return unpack(await this.client.request(pack(dict(envelope)), seconds * 1000));
  }
}
