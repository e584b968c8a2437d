import { createHash } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import {
  Cipher,
  encryptionDigest,
  generateNonce,
  publicPemOf,
  rsaDecrypt,
  rsaVerify,
  signingDigest,
  x931Sign,
} from '@brine/crypto';
import { UserError } from '@brine/host';
import { isCurrentIdentity, loadIdentity } from '@brine/store';
import {
  bytesAt,
  describeEndpoint,
  type Endpoint,
  endpoint,
  RequestClient,
  seal,
  subscriberIdentity,
  UnreachableError,
  unseal,
} from '@brine/transport';
import { Dict, dict, equals, MsgpackError, numberAt, pack, textAt, unpack, type Value } from '@brine/values';
import { BacklogError, BadAnswerError } from './errors.ts';
import { algorithmNames, type Credentials, type Self, signIn } from './sign-in.ts';

export interface RequestOptions {
  /** The same nonce on each attempt lets the master recognise a repeat. */
  readonly nonce?: string;
  readonly tries?: number;
}

/** A way to a master. */
export interface Channel {
  request(command: string, load?: Dict, options?: RequestOptions): Promise<Value>;
}

const RETRY_PAUSE_MS = 1000;
/** Requests that wait for their turn. One more fails. */
const MAX_IN_TURN = 10_000;
/** How long a member of a cluster may be silent before the minion turns to another. */
const CLUSTER_PATIENCE_MS = 4000;
const LEAST_PATIENCE_MS = 2000;

/** A minion's authenticated channel to its master. It signs in whenever the master no longer knows its session. */
export class MasterLink implements Channel {
  /** As the config has it. */
  readonly address: string;
  /** Stands for the address where there is little room. */
  readonly label: string;
  /** The same for all masters that are one cluster. */
  cluster: string | undefined;
  /** Whether the minion is listening to this master. */
  isUp = false;
  /** Settles with the last `requestInTurn`. */
  lastInTurn: Promise<unknown> = Promise.resolve();
  endpoint: Endpoint;
  private readonly siblings: readonly MasterLink[];
  private self: Self;
  private readonly grains: () => Dict;
  private client: RequestClient;
  private token: Buffer;
  private current: Credentials | undefined;
  private signingIn: Promise<Credentials> | undefined;
  private waitingInTurn = 0;

  constructor(opts: Dict, grains: () => Dict, address = String(opts.get('master')), siblings: MasterLink[] = []) {
    this.address = address;
    this.label = shortDigest(address);
    this.siblings = siblings;
    this.self = describeSelf(opts);
    this.grains = grains;
    this.endpoint = { ...masterEndpoint(opts, address), patienceMs: this.patienceMs };
    this.client = new RequestClient(this.endpoint);
    this.token = tokenOf(this.self);
  }

  /** From the latest sign-in, unless the master has refused them since. */
  get credentials(): Credentials | undefined {
    return this.current;
  }

  /** The same for masters that share what they know of this minion. */
  get realm(): string {
    return this.cluster ?? this.label;
  }

  /** What `Masters.find` needs to know of a job's master. */
  get origin(): string {
    return this.cluster ? `${this.label}-${this.cluster}` : this.label;
  }

  /** The link that takes this one's requests: while its master is away, that of another member of its cluster. */
  get carrier(): MasterLink {
    if (this.isUp || this.cluster === undefined) return this;
    return this.siblings.find((other) => other.isUp && other.cluster === this.cluster) ?? this;
  }

  /** How long the master may be silent before it counts as gone. Undefined leaves that to the transport. */
  private get patienceMs(): number | undefined {
    const asked = (numberAt(this.self.opts, 'master_alive_interval') ?? 0) * 1000;
    if (asked > 0) return Math.max(LEAST_PATIENCE_MS, this.cluster ? Math.min(asked, CLUSTER_PATIENCE_MS) : asked);
    return this.cluster ? CLUSTER_PATIENCE_MS : undefined;
  }

  /** Callers that overlap share one exchange. */
  async signIn(): Promise<Credentials> {
    const { opts } = this.self;
    // After saltutil.regen_keys.
    if (!this.signingIn && !isCurrentIdentity(textAt(opts, 'pki_dir') ?? '', 'minion', this.self.identity)) {
      this.self = describeSelf(opts);
      this.token = tokenOf(this.self);
    }
    // Salt's limit for one try is short for a busy master, and it makes several unless there is another to ask.
    const tries = this.hasAlternatives ? 1 : numberAt(opts, 'auth_tries') || 1;
    const timeoutMs = (numberAt(opts, 'auth_timeout') ?? 5) * tries * 1000;
    this.signingIn ??= signIn(this.self, this.grains(), describeEndpoint(this.endpoint), (envelope) =>
      this.exchange(envelope, timeoutMs),
    )
      .then((credentials) => {
        this.current = credentials;
        this.cluster = clusterOf(credentials);
        this.adjustPatience();
        return credentials;
      })
      .finally(() => {
        this.signingIn = undefined;
      });
    return this.signingIn;
  }

  async request(command: string, load = new Dict(), options: RequestOptions = {}): Promise<Value> {
    const { nonce = generateNonce(), tries = numberAt(this.self.opts, 'request_channel_tries') ?? 3 } = options;
    for (let attempt = 1; ; attempt++) {
      try {
        return await this.carrier.send(command, load, nonce);
      } catch (error) {
        // A member that has lost its database answers with a complaint, and another may do better.
        const isPassing = error instanceof UnreachableError || (error instanceof BadAnswerError && this.cluster);
        if (!isPassing || attempt >= tries) throw error;
        await delay(RETRY_PAUSE_MS * attempt);
      }
    }
  }

  /** Waits for the earlier ones of its kind, so that they arrive in order. */
  async requestInTurn(command: string, load: Dict): Promise<Value> {
    if (this.waitingInTurn >= MAX_IN_TURN) throw new BacklogError(`${MAX_IN_TURN} are waiting for the master`);
    this.waitingInTurn++;
    const answer = this.lastInTurn.then(() => this.request(command, load)).finally(() => this.waitingInTurn--);
    this.lastInTurn = answer.catch(() => undefined);
    return answer;
  }

  /** Requests that wait for a lost member of a cluster are cut off, so that they are tried on another. */
  markDown(): void {
    this.isUp = false;
    if (this.cluster !== undefined || this.hasAlternatives) this.client.close();
  }

  /**
   * Gets the key that now encrypts publications. A Brine master hands it over within the session, which spares both
   * sides a sign-in. Gives the keys that came and went meanwhile, oldest first, and then the current one.
   */
  async renewSharedKey(stale: Credentials): Promise<Cipher[]> {
    const after = dict({ after: stale.shared.keyText });
    const answer = stale.isBrine && stale.version > 2 && (await this.request('brine_shared_keys', after, { tries: 1 }));
    const keys = Array.isArray(answer) ? answer.map((keyText) => new Cipher(String(keyText))) : [];
    const shared = keys.at(-1);
    if (!shared) return [(await this.signIn()).shared];
    // A sign-in that has happened meanwhile knows better.
    if (this.current === stale) this.current = { ...stale, shared };
    return keys;
  }

  /** How a `tcp` subscription says who it is. */
  identity({ shared }: Credentials): Uint8Array {
    return subscriberIdentity(shared, this.self.id, this.token);
  }

  close(): void {
    this.client.close();
  }

  /** Only a sign-in shows that the master is of a cluster. */
  private adjustPatience(): void {
    if (this.patienceMs === this.endpoint.patienceMs) return;
    this.client.close();
    this.endpoint = { ...this.endpoint, patienceMs: this.patienceMs };
    this.client = new RequestClient(this.endpoint);
  }

  private get hasAlternatives(): boolean {
    const { opts } = this.self;
    return this.siblings.length > 1 && (opts.get('master_type') === 'failover' || opts.get('__cli') === 'salt-call');
  }

  private async send(command: string, load: Dict, nonce: string): Promise<Value> {
    const { id, opts } = this.self;
    const timeoutMs = (numberAt(opts, 'request_channel_timeout') ?? 60) * 1000;
    for (let attempt = 0; attempt < 2; attempt++) {
      const credentials = this.current ?? (await this.signIn());
      const stamp = dict({ nonce, ts: Math.floor(Date.now() / 1000), tok: this.token });
      const inner = dict({ cmd: command, id })
        .update(load)
        .update(dict({ cmd: command, id }))
        .update(stamp);
      // Only Brine's console reads them.
      if (command === '_return' && !credentials.isBrine) inner.delete('requisites');
      const { session, version } = credentials;
      const envelope = dict({ enc: 'aes', load: seal(session, inner), version, id, ...algorithmNames(opts) });
      const reply = await this.exchange(envelope, timeoutMs);
      const answer = command === '_pillar' ? this.openPillar(reply, credentials, nonce) : unseal(session, reply, nonce);
      if (answer !== undefined) return answer;
      if (this.current?.session === session) this.current = undefined;
    }
    throw new BadAnswerError(`The master at ${describeEndpoint(this.endpoint)} refused ${command}. See its log.`);
  }

  private async exchange(envelope: Dict, timeoutMs: number): Promise<Value> {
    const reply = await this.client.request(pack(envelope), timeoutMs);
    try {
      return unpack(reply);
    } catch (error) {
      if (!(error instanceof MsgpackError)) throw error;
      throw new BadAnswerError(`The answer from ${describeEndpoint(this.endpoint)} is unreadable: ${error.message}`);
    }
  }

  /** Undefined unless the master signed this pillar, for this key and this request. */
  private openPillar(reply: Value, { masterKey }: Credentials, nonce: string): Value | undefined {
    const { identity, encryption, signing } = this.self;
    if (!(reply instanceof Dict)) return undefined;
    const wrapped = bytesAt(reply, 'key');
    const keyText = wrapped && rsaDecrypt(identity.privateKey, wrapped, encryption);
    const signed = keyText && unseal(new Cipher(keyText.toString()), reply.get('pillar'));
    const [data, signature] = signed instanceof Dict ? [bytesAt(signed, 'data'), bytesAt(signed, 'sig')] : [];
    const content = data && signature && rsaVerify(masterKey, data, signature, signing) ? unpack(data) : undefined;
    if (!(content instanceof Dict) || content.get('nonce') !== nonce) return undefined;
    return equals(content.get('key') ?? null, reply.get('key') ?? null) ? content.get('pillar') : undefined;
  }
}

/** Two clusters may have one name, but not one key as well. */
function clusterOf({ clusterId, masterKey }: Credentials): string | undefined {
  return clusterId === undefined ? undefined : shortDigest(`${clusterId} ${publicPemOf(masterKey)}`);
}

function shortDigest(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 10);
}

function tokenOf({ identity }: Self): Buffer {
  return x931Sign(identity.privateKey, Buffer.from('salt'));
}

function describeSelf(opts: Dict): Self {
  const encryption = encryptionDigest(opts.get('encryption_algorithm'));
  const signing = signingDigest(opts.get('signing_algorithm'));
  if (!encryption) throw new UserError("The option 'encryption_algorithm' must be OAEP-SHA1 or OAEP-SHA224");
  if (!signing) throw new UserError("The option 'signing_algorithm' must be PKCS1v15-SHA1 or PKCS1v15-SHA224");
  const identity = loadIdentity(textAt(opts, 'pki_dir') ?? '', 'minion', numberAt(opts, 'keysize') ?? 2048);
  return { id: textAt(opts, 'id') ?? '', opts, identity, encryption, signing };
}

/** `master` may carry its own port, as `host:4506` or `[::1]:4506`. */
export function masterEndpoint(opts: Dict, text: string): Endpoint {
  const [, host = text, port] = /^(\[.*\]|[^:]*):(\d+)$/.exec(text) ?? [];
  return endpoint(opts, host, Number(port ?? opts.get('master_port')));
}
