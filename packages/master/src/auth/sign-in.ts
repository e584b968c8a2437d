import { createHash } from 'node:crypto';
import {
  cleanKey,
  type Digest,
  encryptionDigest,
  parsePublicKey,
  rsaDecryptAsync,
  rsaEncrypt,
  rsaSignAsync,
  signingDigest,
  x931Sign,
} from '@brine/crypto';
import { isValidMinionId } from '@brine/store';
import { bytesAt } from '@brine/transport';
import { type Dict, dict, dictAt, type Fields, numberAt, pack, textAt, textsAt, truthy } from '@brine/values';
import type { Observed } from '../surroundings.ts';
import type { AcceptedKey } from './accepted-keys.ts';
import { type Applicant, admit, type Verdict } from './admission.ts';
import type { Keyring } from './keyring.ts';
import { ownSignature } from './own-signature.ts';

const MAX_KEY_TEXT = 4096;

/** A cluster's takes time, since it asks the database. */
export type Admit = (applicant: Applicant) => Verdict | Promise<Verdict>;

/** Answers `_auth`. */
export class SignIn {
  private readonly scope: Observed;
  private readonly keyring: Keyring;
  private readonly admit: Admit;
  private readonly signature: (digest: Digest) => string | undefined;
  /** The proof over the shared key is the same for every minion. */
  private proof: { keyText: string; signature: Buffer } | undefined;

  constructor(scope: Observed, keyring: Keyring, admitToCluster?: Admit) {
    this.scope = scope;
    this.keyring = keyring;
    this.admit = admitToCluster ?? ((applicant) => admit(scope, keyring.folders, applicant));
    this.signature = ownSignature(scope.opts, keyring.identity.publicPem);
  }

  async answer(load: Dict, nonce: string): Promise<Dict> {
    const [encryption, signing] = [encryptionDigest(load.get('enc_algo')), signingDigest(load.get('sig_algo'))];
    if (!encryption || !signing)
      return dict({ enc: 'clear', load: { ret: signing ? 'bad enc algo' : 'bad sig algo' } });
    const decision = await this.decide(load, encryption);
    const pub_sig = 'pub_key' in decision ? this.signature(signing) : undefined;
    const packed = pack(dict({ ...decision, pub_sig, nonce }));
    return dict({
      enc: 'clear',
      load: packed,
      sig: await rsaSignAsync(this.keyring.identity.privateKey, packed, signing),
    });
  }

  private async decide(load: Dict, encryption: Digest): Promise<Fields> {
    const applicant = this.readApplicant(load);
    if (!applicant) return { ret: false };
    const verdict = this.hasRoomFor(applicant.id) ? await this.admit(applicant) : 'full';
    this.announce(applicant, verdict);
    if (verdict !== 'accept') return { ret: verdict === 'full' ? 'full' : verdict === 'pend' };
    const key = this.keyring.accepted.get(applicant.id);
    if (key) this.scope.activity.emit('signIn', applicant.id);
    // The operator may have deleted the key a moment ago.
    return key?.pem === applicant.pem
      ? this.credentials(applicant.id, key, bytesAt(load, 'token'), encryption)
      : { ret: true };
  }

  private readApplicant(load: Dict): Applicant | undefined {
    const [id, pem] = [load.get('id'), cleanKey(textAt(load, 'pub') ?? '')];
    if (isValidMinionId(id) && pem.length <= MAX_KEY_TEXT) {
      const usable = this.keyring.accepted.get(id)?.pem === pem || parsePublicKey(pem) !== undefined;
      if (usable) return { id, pem, autosignGrains: dictAt(load, 'autosign_grains') };
    }
    if (this.scope.counters.add('sign_ins_malformed')) {
      const fault = isValidMinionId(id) ? `the key of ${id} is not RSA of 2048 bits or more` : 'its id is not valid';
      this.scope.log.warning(`Refused a sign-in: ${fault}`);
    }
    return undefined;
  }

  private hasRoomFor(id: string): boolean {
    const limit = numberAt(this.scope.opts, 'max_minions') ?? 0;
    if (limit <= 0) return true;
    const signedIn = this.keyring.sessions.ids();
    return signedIn.length < limit || signedIn.includes(id);
  }

  private announce({ id, pem, autosignGrains }: Applicant, act: Verdict): void {
    const { opts, bus, log } = this.scope;
    log.debug(`Sign-in of ${id}: ${act}`);
    if (!truthy(opts.get('auth_events'))) return;
    const autosign_grains = textsAt(opts, 'auth_events_autosign_grains').includes(act) ? autosignGrains : undefined;
    bus.fire('salt/auth', dict({ result: act === 'accept' || act === 'pend', act, id, pub: pem, autosign_grains }));
  }

  private async credentials(
    id: string,
    key: AcceptedKey,
    challenge: Uint8Array | undefined,
    digest: Digest,
  ): Promise<Fields> {
    const { identity, shared, sessions } = this.keyring;
    const forMinion = (secret: Uint8Array): Buffer => rsaEncrypt(key.key, secret, digest);
    // Taken before the wait, in which the key may be deleted.
    const session = sessions.open(id, key);
    const token = challenge && (await rsaDecryptAsync(identity.privateKey, challenge, digest));
    return {
      enc: 'pub',
      pub_key: identity.publicPem,
      publish_port: numberAt(this.scope.opts, 'publish_port'),
      token: token && forMinion(token),
      aes: forMinion(Buffer.from(shared.keyText)),
      session: forMinion(Buffer.from(session.cipher.keyText)),
      sig: this.proofOf(shared.keyText),
      // The level of Brine's additions to the protocol. Salt's minions ignore it.
      brine: 1,
      brine_cluster: textAt(this.scope.opts, 'cluster_id'),
    };
  }

  private proofOf(keyText: string): Buffer {
    if (this.proof?.keyText !== keyText) {
      const digest = Buffer.from(createHash('sha256').update(keyText).digest('hex'));
      this.proof = { keyText, signature: x931Sign(this.keyring.identity.privateKey, digest) };
    }
    return this.proof.signature;
  }
}
