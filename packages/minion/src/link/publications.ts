import { type Cipher, rsaVerify, signingDigest } from '@brine/crypto';
import type { Counters, Logger } from '@brine/host';
import { bytesAt, unseal } from '@brine/transport';
import { Dict, MsgpackError, numberAt, truthy, unpack } from '@brine/values';
import type { MasterLink } from './master-link.ts';
import { SerialMark } from './serial-mark.ts';
import type { Credentials } from './sign-in.ts';

/** Turns what arrives on the publish port into jobs that the master really sent, each once. */
export class PublicationReader {
  private readonly opts: Dict;
  private readonly log: Logger;
  private readonly counters: Counters;
  private readonly link: MasterLink;
  /** Keys that the master has replaced, under which publications may still be waiting here. Oldest first. */
  private passingKeys: Cipher[] = [];
  readonly mark: SerialMark;

  constructor(opts: Dict, log: Logger, counters: Counters, link: MasterLink) {
    this.opts = opts;
    this.log = log;
    this.counters = counters;
    this.link = link;
    this.mark = new SerialMark(opts);
  }

  /** Undefined for a publication that is discarded. Rejects if a sign-in was needed, and failed. */
  async open(payload: Buffer): Promise<Dict | undefined> {
    const envelope = readEnvelope(payload);
    const sealed = envelope && bytesAt(envelope, 'load');
    if (!envelope || !sealed) return this.discard('it is malformed');
    const credentials = this.link.credentials ?? (await this.link.signIn());
    // Checked first, so that a forgery cannot even make the fleet sign in again.
    const fault = this.signatureFault(envelope, sealed, credentials);
    if (fault) return this.discard(fault);
    const opened =
      this.decrypt([...this.passingKeys, credentials.shared], sealed) ??
      this.decrypt(await this.link.renewSharedKey(credentials), sealed);
    if (!opened) return this.discard('it is encrypted with a key that the master has replaced');
    return this.isNew(opened.load, opened.key.keyText) ? opened.load : this.discard('it is a repeat');
  }

  /** The last of `keys` is the current one. Those before the one that fits are forgotten, so none is used again. */
  private decrypt(keys: Cipher[], sealed: Uint8Array): { load: Dict; key: Cipher } | undefined {
    for (const [index, key] of keys.entries()) {
      const load = unseal(key, sealed);
      if (!(load instanceof Dict)) continue;
      this.passingKeys = keys.slice(index, -1);
      return { load, key };
    }
    return undefined;
  }

  private signatureFault(envelope: Dict, sealed: Uint8Array, { masterKey }: Credentials): string | undefined {
    if (!truthy(this.opts.get('sign_pub_messages'))) return undefined;
    const [signature, digest] = [bytesAt(envelope, 'sig'), signingDigest(envelope.get('sig_algo'))];
    if (!signature) return 'it is not signed. Set sign_pub_messages alike on the master and here';
    return digest && rsaVerify(masterKey, sealed, signature, digest) ? undefined : "its signature is not the master's";
  }

  private isNew(load: Dict, keyText: string): boolean {
    const serial = numberAt(load, 'serial');
    load.delete('serial');
    // A cluster of Salt masters sends none.
    return serial === undefined || this.mark.advance(keyText, serial);
  }

  private discard(reason: string): undefined {
    if (this.counters.add(`publications_discarded: ${reason}`)) this.log.warning(`Discarded a publication: ${reason}`);
    return undefined;
  }
}

function readEnvelope(payload: Buffer): Dict | undefined {
  try {
    const envelope = unpack(payload, { maxItems: 100 });
    return envelope instanceof Dict && envelope.get('enc') === 'aes' ? envelope : undefined;
  } catch (error) {
    if (error instanceof MsgpackError) return undefined;
    throw error;
  }
}
