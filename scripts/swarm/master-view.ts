import { createHash } from 'node:crypto';
import { Cipher, type KeyObject, parsePublicKey, rsaVerify, signingDigest, x931Verify } from '@brine/crypto';
import { compileTarget, type Target } from '@brine/match';
import { bytesAt, type Endpoint, endpoint, unseal } from '@brine/transport';
import { Dict, numberAt, textAt, unpack } from '@brine/values';

const REMEMBERED_PUBLICATIONS = 32;

/** A publication with the master's signature. It has a `job` once some minion has had the key to it. */
export interface Publication {
  readonly payload: Buffer;
  readonly sealed: Uint8Array;
  job?: { readonly key: string; readonly load: Dict; readonly target: Target };
}

/** What is the same for all the minions of one master is worked out once. That is what makes them light. */
export class MasterView {
  readonly address: string;
  readonly endpoint: Endpoint;
  /** Pinned at the first sign-in. */
  key: KeyObject | undefined;
  private proven: { proof: Buffer; shared: Cipher } | undefined;
  private readonly recent: Publication[] = [];

  constructor(opts: Dict, address: string) {
    const [, host, port] = /^(.+):(\d+)$/.exec(address) ?? [];
    if (!host) throw new Error(`A master is given as HOST:PORT, not as ${address}`);
    this.address = address;
    const patienceMs = (numberAt(opts, 'master_alive_interval') ?? 0) * 1000 || undefined;
    this.endpoint = { ...endpoint(opts, host, Number(port)), patienceMs };
  }

  pin(pem: string): void {
    this.key ??= parsePublicKey(pem);
  }

  hasSigned(data: Uint8Array | undefined, signature: Uint8Array | undefined, algorithm?: unknown): data is Uint8Array {
    const digest = signingDigest(algorithm);
    return Boolean(this.key && data && signature && digest && rsaVerify(this.key, data, signature, digest));
  }

  /** The key to publications that `proof` vouches for. */
  sharedKey(proof: Uint8Array, decrypt: () => Buffer): Cipher {
    if (this.proven?.proof.equals(proof)) return this.proven.shared;
    const text = decrypt();
    const digest = Buffer.from(createHash('sha256').update(text).digest('hex'));
    if (!this.key || !x931Verify(this.key, digest, proof)) throw new Error('The shared key has no valid proof');
    this.proven = { proof: Buffer.from(proof), shared: new Cipher(text.toString()) };
    return this.proven.shared;
  }

  read(payload: Buffer): Publication {
    const known = this.recent.find((publication) => publication.payload.equals(payload));
    if (known) return known;
    const envelope = unpack(payload) as Dict;
    const sealed = bytesAt(envelope, 'load');
    if (!this.hasSigned(sealed, bytesAt(envelope, 'sig'), envelope.get('sig_algo'))) {
      throw new Error("A publication does not have the master's signature");
    }
    const publication = { payload, sealed };
    if (this.recent.unshift(publication) > REMEMBERED_PUBLICATIONS) this.recent.pop();
    return publication;
  }
}

/** Undefined for a minion that has none of the right keys. */
export function openPublication(publication: Publication, keys: readonly Cipher[]): Publication['job'] {
  for (const key of keys) {
    if (publication.job?.key === key.keyText) return publication.job;
    const load = unseal(key, publication.sealed);
    if (!(load instanceof Dict)) continue;
    const options = { delimiter: textAt(load, 'delimiter'), tolerate: () => {} };
    const target = compileTarget(load.get('tgt') ?? null, textAt(load, 'tgt_type') ?? 'glob', options);
    publication.job = { key: key.keyText, load, target };
    return publication.job;
  }
  return undefined;
}
