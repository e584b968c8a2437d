import { createHash } from 'node:crypto';
import {
  Cipher,
  cleanKey,
  type Digest,
  generateNonce,
  generateSecret,
  type KeyObject,
  parsePublicKey,
  rsaDecrypt,
  rsaEncrypt,
  rsaVerify,
  x931Verify,
} from '@brine/crypto';
import { UserError } from '@brine/host';
import type { Identity } from '@brine/store';
import { bytesAt, PROTOCOL_VERSION } from '@brine/transport';
import { Dict, dict, dictAt, numberAt, repr, textAt, textsAt, unpack, type Value } from '@brine/values';
import { BadAnswerError, NotAdmittedError, RejectedError, WrongMasterError } from './errors.ts';
import { type MasterKey, MasterKeyFile } from './master-key.ts';

/** This minion, as the protocol needs it. */
export interface Self {
  readonly id: string;
  readonly opts: Dict;
  readonly identity: Identity;
  readonly encryption: Digest;
  readonly signing: Digest;
}

/** What a sign-in gives. */
export interface Credentials {
  readonly masterKey: KeyObject;
  /** For publications. */
  readonly shared: Cipher;
  /** For requests. */
  readonly session: Cipher;
  readonly version: number;
  readonly publishPort: number;
  /** Whether the master knows the requests that Brine adds to Salt's. */
  readonly isBrine: boolean;
  /** The `cluster_id` of a master that shares its store with others. */
  readonly clusterId: string | undefined;
}

/** One exchange of `_auth`. `master` names the other side in messages. */
export async function signIn(
  self: Self,
  grains: Dict,
  master: string,
  exchange: (envelope: Dict) => Promise<Value>,
): Promise<Credentials> {
  const keyFile = new MasterKeyFile(self.opts);
  const known = keyFile.pinned();
  const [nonce, challenge] = [generateNonce(), Buffer.from(generateSecret())];
  const offered = textsAt(self.opts, 'autosign_grains').map((name): [Value, Value] => [name, grains.get(name) ?? null]);
  const load = dict({
    cmd: '_auth',
    id: self.id,
    nonce,
    ...algorithmNames(self.opts),
    autosign_grains: offered.length > 0 ? new Dict(offered) : undefined,
    token: known && rsaEncrypt(known.key, challenge, self.encryption),
    pub: self.identity.publicPem,
  });
  const answer = readAnswer(await exchange(dict({ enc: 'clear', load, version: PROTOCOL_VERSION })), master);
  if (answer.load.get('nonce') !== nonce) throw new BadAnswerError(`${master} answered another sign-in than ours`);

  // Read again, since another master may have answered meanwhile.
  const pinned = keyFile.pinned();
  const verdict = answer.load.get('ret');
  const isVouchedFor = keyFile.needsSignature && verdict === undefined;
  const offer = offeredKey(answer.load);
  if (isVouchedFor) keyFile.checkSignature(offer, textAt(answer.load, 'pub_sig'), self.signing, master);
  const trusted = isVouchedFor ? offer : (pinned ?? offer);
  const signed = trusted !== undefined && rsaVerify(trusted.key, answer.packed, answer.signature, self.signing);
  // Before any key is pinned, and with no fingerprint to go by, whoever answers is the master.
  if (verdict === false && !signed && (pinned || keyFile.hasFingerprint || keyFile.needsSignature)) {
    throw new BadAnswerError(`Ignoring a rejection from ${master}: it is not signed with the master's key`);
  }
  // Only an acceptance shows the master's key, so one with another key cannot prove that it asks for patience.
  if (pinned && !signed && !keyFile.needsSignature) {
    throw new WrongMasterError(
      `The key of the master at ${master} has changed. If that is expected, remove ${keyFile.path} and start again.`,
    );
  }
  if (verdict !== undefined) throw refusal(verdict, self.id, master);
  if (!trusted || !signed) throw new BadAnswerError(`${master} accepted this minion without a valid signature`);
  keyFile.checkFingerprint(trusted);
  const credentials = unwrap(self, answer.load, trusted, known?.pem === trusted.pem ? challenge : undefined, master);
  if (pinned?.pem !== trusted.pem) keyFile.pin(trusted);
  return credentials;
}

export function algorithmNames(opts: Dict): { enc_algo: string | undefined; sig_algo: string | undefined } {
  return { enc_algo: textAt(opts, 'encryption_algorithm'), sig_algo: textAt(opts, 'signing_algorithm') };
}

function readAnswer(reply: Value, master: string): { load: Dict; packed: Uint8Array; signature: Uint8Array } {
  const fields = reply instanceof Dict ? reply : new Dict();
  const [packed, signature] = [bytesAt(fields, 'load'), bytesAt(fields, 'sig')];
  const load = packed && unpack(packed);
  if (packed && signature && load instanceof Dict) return { load, packed, signature };
  const complaint = repr(dictAt(fields, 'load')?.get('ret') ?? reply).slice(0, 80);
  const advice = complaint.includes('algo') ? '. Check encryption_algorithm and signing_algorithm.' : '';
  throw new BadAnswerError(`${master} answered the sign-in with ${complaint}${advice}`);
}

function offeredKey(load: Dict): MasterKey | undefined {
  const pem = cleanKey(textAt(load, 'pub_key') ?? '');
  const key = parsePublicKey(pem);
  return key && { pem, key };
}

function refusal(verdict: Value, id: string, master: string): UserError {
  if (verdict === 'full') return new NotAdmittedError(`The master at ${master} has no room for another minion`);
  if (verdict) return new NotAdmittedError(`Waiting for the master at ${master} to accept this key: salt-key -a ${id}`);
  return new RejectedError(
    `The master at ${master} has rejected this key, or knows another for ${id}. To start over: salt-key -d ${id}`,
  );
}

function unwrap(
  self: Self,
  load: Dict,
  trusted: MasterKey,
  challenge: Buffer | undefined,
  master: string,
): Credentials {
  const secret = (name: string): Buffer | undefined => {
    const wrapped = bytesAt(load, name);
    return wrapped && rsaDecrypt(self.identity.privateKey, wrapped, self.encryption);
  };
  const [shared, session, proof] = [secret('aes'), secret('session'), bytesAt(load, 'sig')];
  const digest = shared && Buffer.from(createHash('sha256').update(shared).digest('hex'));
  const proven = digest && proof && x931Verify(trusted.key, digest, proof);
  // A balancer may listen on another port than its masters. To Salt, 4506 means that the option is not set.
  const ownPort = numberAt(self.opts, 'publish_port') ?? 4506;
  const publishPort = ownPort === 4506 ? Number(load.get('publish_port')) : ownPort;
  if (!shared || !proven || !Number.isInteger(publishPort) || (challenge && !secret('token')?.equals(challenge))) {
    throw new BadAnswerError(`The keys that ${master} sent at sign-in are not valid`);
  }
  if (!session && (numberAt(self.opts, 'minimum_auth_version') ?? PROTOCOL_VERSION) > 2) {
    throw new UserError(`${master} speaks protocol version 2 only. Upgrade it, or set minimum_auth_version: 2 here.`);
  }
  return {
    masterKey: trusted.key,
    shared: new Cipher(shared.toString()),
    session: new Cipher((session ?? shared).toString()),
    version: session ? PROTOCOL_VERSION : 2,
    publishPort,
    isBrine: load.has('brine'),
    clusterId: textAt(load, 'brine_cluster'),
  };
}
