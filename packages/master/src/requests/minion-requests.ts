import { Cipher, encryptionDigest, rsaEncrypt, rsaSignAsync, signingDigest } from '@brine/crypto';
import { isValidMinionId } from '@brine/store';
import { bytesAt, seal, unseal } from '@brine/transport';
import { Dict, dict, numberAt, pack, textAt, type Value } from '@brine/values';
import type { AcceptedKey } from '../auth/accepted-keys.ts';
import type { Keyring } from '../auth/keyring.ts';
import type { Session } from '../auth/sessions.ts';
import { Shares } from '../fairness/shares.ts';
import { startStopwatch } from '../fairness/stopwatch.ts';
import type { MinionRecords } from '../minion-records.ts';
import type { Observed } from '../surroundings.ts';
import type { MinionCommand, Sender } from './minion-commands.ts';
import { nonceOf, Refusal } from './refusal.ts';

/** A decrypted request. Under version 2, some do not say who sent them. */
interface Opened {
  readonly load: Dict;
  readonly cipher: Cipher;
  readonly origin: { id: string; key: AcceptedKey; session: Session } | undefined;
}

/** Authenticates minions' encrypted requests, runs them, and encrypts the answers. */
export class MinionRequests {
  private readonly scope: Observed;
  private readonly keyring: Keyring;
  private readonly records: MinionRecords;
  private readonly commands: ReadonlyMap<string, MinionCommand>;
  private readonly shares: Shares;

  constructor(scope: Observed, keyring: Keyring, records: MinionRecords, commands: ReadonlyMap<string, MinionCommand>) {
    this.scope = scope;
    this.keyring = keyring;
    this.records = records;
    this.commands = commands;
    this.shares = new Shares(scope);
  }

  /** `bytes` is the size of the request. */
  answer(envelope: Dict, version: number, bytes: number, isAwaited = () => true): Promise<Value> {
    const [id, serve] = [envelope.get('id'), () => this.serve(envelope, version, bytes, isAwaited)];
    return version >= 3 && isValidMinionId(id) ? this.shares.enter(id, bytes, serve) : serve();
  }

  private async serve(envelope: Dict, version: number, bytes: number, isAwaited: () => boolean): Promise<Value> {
    const { load, cipher, origin } = version >= 3 ? this.openWithSession(envelope) : this.openWithSharedKey(envelope);
    const nonce = nonceOf(load);
    load.delete('nonce');
    load.delete('tok');
    if (origin && version > this.records.protocol(origin.id, origin.key)) {
      await this.records.update(origin.id, origin.key, { protocol: version });
    }
    const name = textAt(load, 'cmd') ?? '';
    const command = this.commands.get(name);
    if (!command) return seal(cipher, this.unknownCommand(name, origin?.id), nonce);
    if (!origin) {
      if (!command.anonymous) throw new Refusal(`${name} does not say which minion sent it`);
      return seal(cipher, await this.timed(name, () => command.run(load)), nonce);
    }
    const { id, key, session } = origin;
    const sender: Sender = {
      id,
      key,
      isAwaited,
      once: (effect) => session.once(nonce, effect),
      requireKey: () => {
        if (this.acceptedSender(id).key.pem !== key.pem) throw new Refusal(`${id} has a new key`, 'routine');
      },
    };
    const result = await this.timed(name, () => this.inTurn(name, sender, bytes, () => command.run(load, sender)));
    return this.shares.metered<Value | Promise<Value>>(id, () =>
      name === '_pillar' ? this.forMinionOnly(result, sender, envelope, nonce) : seal(cipher, result, nonce),
    );
  }

  private async inTurn(name: string, sender: Sender, bytes: number, run: () => Value | Promise<Value>): Promise<Value> {
    const lines = this.shares.linesFor(name);
    if (!lines) return this.shares.metered(sender.id, run);
    return lines.run(sender.id, bytes, async () => {
      sender.requireKey();
      return this.shares.metered(sender.id, run);
    });
  }

  private async timed(name: string, run: () => Value | Promise<Value>): Promise<Value> {
    const start = performance.now();
    try {
      return await run();
    } finally {
      this.scope.activity.emit('request', name, (performance.now() - start) / 1000);
    }
  }

  private openWithSession(envelope: Dict): Opened {
    const { id, key } = this.acceptedSender(envelope.get('id'));
    const session = this.keyring.sessions.find(id, key);
    const load = session && this.decrypt(id, session, envelope.get('load'));
    if (!session || !(load instanceof Dict)) throw new Refusal(`${id} must sign in again`, 'routine');
    if (load.get('id') !== id) throw new Refusal(`${id} claims to be another minion`);
    if (!key.issued(bytesAt(load, 'tok'))) throw new Refusal(`the token of ${id} is wrong`);
    const sentAt = numberAt(load, 'ts') ?? Number.NaN;
    const ttl = numberAt(this.scope.opts, 'request_server_ttl') || Number.POSITIVE_INFINITY;
    if (!(Math.abs(Date.now() / 1000 - sentAt) <= ttl)) {
      throw new Refusal(`the time on a request from ${id} is missing, or off by more than request_server_ttl`);
    }
    this.requireFresh(id, session, sentAt);
    return { load, cipher: session.cipher, origin: { id, key, session } };
  }

  /** Anyone can claim an id, so a message that its session did not seal costs that minion nothing. */
  private decrypt(id: string, { cipher }: Session, sealed: Value | undefined): Value | undefined {
    const elapsedMs = startStopwatch();
    let isForeign = false;
    try {
      const load = unseal(cipher, sealed);
      isForeign = load === undefined;
      return load;
    } finally {
      if (!isForeign) this.shares.charge(id, elapsedMs());
    }
  }

  /** Version 2 cannot prove who sent a request, unless it carries a token. */
  private openWithSharedKey(envelope: Dict): Opened {
    const cipher = this.keyring.shared;
    const load = unseal(cipher, envelope.get('load'));
    if (!(load instanceof Dict)) throw new Refusal('its sender must sign in again', 'routine');
    if (!load.has('id')) return { load, cipher, origin: undefined };
    const { id, key } = this.acceptedSender(load.get('id'));
    this.refuseDowngrade(id);
    if (load.has('tok') && !key.issued(bytesAt(load, 'tok'))) throw new Refusal(`the token of ${id} is wrong`);
    const session = this.keyring.sessions.open(id, key);
    this.requireFresh(id, session, undefined);
    return { load, cipher, origin: { id, key, session } };
  }

  /** Refuses version 2 to an id that has used version 3. */
  refuseDowngrade(id: Value | undefined): void {
    const key = isValidMinionId(id) && this.keyring.accepted.get(id);
    if (key && this.records.protocol(id, key) >= 3) {
      throw new Refusal(`${id} has used protocol version 3. To allow version 2, delete its key and accept it again`);
    }
  }

  private acceptedSender(id: Value | undefined): { id: string; key: AcceptedKey } {
    if (!isValidMinionId(id)) throw new Refusal('its minion id is not valid');
    const key = this.keyring.accepted.get(id);
    if (!key) throw new Refusal(`the key of ${id} is not accepted`, 'routine');
    return { id, key };
  }

  private requireFresh(id: string, session: Session, sentAt: number | undefined): void {
    if (session.canVouchFor(sentAt)) return;
    this.keyring.sessions.end(id);
    throw new Refusal(`a request from ${id} may be a replay, or its clock has jumped; it must sign in again`);
  }

  private unknownCommand(name: string, id = 'a minion'): false {
    if (this.scope.counters.add('commands_unknown')) {
      this.scope.log.error(`${id} asked for ${JSON.stringify(name.slice(0, 40))}, which Brine does not provide`);
    }
    return false;
  }

  /** Pillar travels under a fresh key that only this minion can unwrap, with the master's signature inside. */
  private async forMinionOnly(pillar: Value, { id, key }: Sender, envelope: Dict, nonce: string): Promise<Dict> {
    const [encryption, signing] = [encryptionDigest(envelope.get('enc_algo')), signingDigest(envelope.get('sig_algo'))];
    if (!encryption || !signing) throw new Refusal('it names an unknown algorithm');
    const cipher = new Cipher();
    const wrapped = rsaEncrypt(key.key, Buffer.from(cipher.keyText), encryption);
    const data = pack(dict({ key: wrapped, pillar, nonce }));
    const sig = await rsaSignAsync(this.keyring.identity.privateKey, data, signing);
    return dict({ key: wrapped, pillar: this.shares.metered(id, () => seal(cipher, dict({ data, sig }))) });
  }
}
