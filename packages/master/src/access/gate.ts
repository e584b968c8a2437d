import { Acl, AclError, type EauthUser, eauthRules } from '@brine/match';
import type { Peer } from '@brine/transport';
import { Dict, dict, dictAt, type Fields, numberAt, textAt, truthy, type Value } from '@brine/values';
import type { MasterCore } from '../core.ts';
import { HostKeys } from './host-keys.ts';
import { type Login, Logins } from './logins.ts';
import { checkRules, publisherRules } from './policy.ts';
import { holderOf, Tokens } from './tokens.ts';

/** Whoever sent a clear command, once that is proved. */
export interface Caller {
  readonly name: string;
  /** Salt's word for the kind of proof. */
  readonly proof: 'user' | 'eauth' | 'token';
  readonly eauth?: string;
  readonly address: string;
  /** Undefined for the holder of the root key, who may do anything. */
  readonly acl: Acl | undefined;
}

/** Someone whose proof failed. The name is only what they claimed. */
export interface Stranger extends Omit<Caller, 'acl'> {
  readonly isStranger: true;
  readonly retryAfter?: number | undefined;
}

const MAX_AUDITED_TEXT = 256;
const MAX_CHEAP_REFUSALS_PER_SECOND = 10;

/** Finds out who is asking: by a key on this host, by a password or by a token. It also keeps the audit trail. */
export class Gate {
  private readonly core: MasterCore;
  private readonly keys: HostKeys;
  private readonly logins: Logins;
  private readonly tokens: Tokens;
  private cheapRefusals = { second: 0, count: 0 };

  constructor(core: MasterCore) {
    checkRules(core.opts);
    this.core = core;
    this.logins = new Logins(core);
    this.keys = new HostKeys(core);
    this.tokens = new Tokens(core.opts, core.store);
  }

  /** salt-api says for whom it asks. */
  addressOf(envelope: Dict, peer: Peer): string {
    const relay = dictAt(envelope, 'relay');
    return (relay && this.keys.isRelay(textAt(relay, 'key') ?? '') && textAt(relay, 'address')) || peer.address;
  }

  /** As in Salt, a token or a password counts even when a root key comes with it. */
  async identify(load: Dict, credentials: Dict, peer: Peer): Promise<Caller | Stranger> {
    const { address } = peer;
    if (credentials.has('token')) {
      const data = await this.findToken(credentials.get('token'));
      return data
        ? this.callerFor(holderOf(data), 'token', address)
        : this.turnAway({ name: '', proof: 'token', address });
    }
    if (!credentials.has('eauth')) return this.byKey(load, peer);
    const login = await this.logins.check(credentials, address);
    return login.user ? this.callerFor(login.user, 'eauth', address) : this.failedLogin(login, credentials, address);
  }

  /** Answers `mk_token`. */
  async logIn(load: Dict, address: string): Promise<Value> {
    const login = await this.logins.check(load, address);
    if (!login.user) {
      const { retryAfter } = this.failedLogin(login, load, address);
      return retryAfter ? dict({ retry_after: retryAfter }) : '';
    }
    const wanted = numberAt(load, 'token_expire') ?? Number(textAt(load, 'token_expire'));
    const data = await this.tokens.issue(login.user, wanted > 0 ? wanted : undefined);
    this.audit(this.callerFor(login.user, 'eauth', address), 'login', 'allowed');
    return this.withRules(data);
  }

  /** Answers `get_token`. */
  async describeToken(token: Value | undefined): Promise<Dict> {
    const data = await this.findToken(token);
    return data ? this.withRules(data) : new Dict();
  }

  /** Answers `rm_token`. */
  async logOut(token: string, address: string): Promise<true> {
    const data = await this.tokens.find(token);
    if (!data) return true;
    await this.tokens.revoke(token);
    this.audit(this.callerFor(holderOf(data), 'token', address), 'logout', 'allowed');
    return true;
  }

  /** What the root key does is on the bus already, as jobs. Arguments are left out, since they may be secrets. */
  audit(who: Caller | Stranger, action: string, outcome: 'allowed' | 'denied' | 'failed' | 'throttled', more?: Fields) {
    if (outcome === 'allowed' && 'acl' in who && !who.acl) return;
    const [user, eauth] = [who.name, who.eauth].map((text) => text?.slice(0, MAX_AUDITED_TEXT) || null);
    const data = dict({ action, outcome, user, eauth, address: who.address, ...more });
    this.core.bus.fire(`brine/audit/${action}/${outcome}`, data);
  }

  private byKey(load: Dict, { address, isLocal }: Peer): Caller | Stranger {
    const { opts, log, counters } = this.core;
    const [key, claimed] = [textAt(load, 'key') ?? '', textAt(load, 'user') ?? textAt(opts, 'user') ?? 'root'];
    const nearEnough = isLocal || truthy(opts.get('remote_root_key'));
    const underRules = (name: string, account: string): Caller => ({
      ...{ name, proof: 'user', address },
      acl: new Acl(publisherRules(opts, account)),
    });
    if (nearEnough && this.keys.isRoot(key)) {
      const isBound = claimed.startsWith('sudo_') && truthy(opts.get('sudo_acl')) && truthy(opts.get('publisher_acl'));
      return isBound
        ? underRules(claimed, claimed.slice(5))
        : { name: claimed, proof: 'user', address, acl: rulesFromAbove(load) };
    }
    const user = isLocal ? this.keys.userWith(key) : undefined;
    if (user !== undefined) return underRules(user, user);
    if (counters.add('publications_refused')) {
      const reason = nearEnough ? 'its root key is wrong' : 'it is not this host (remote_root_key)';
      log.warning(`Refused a job from ${address}: ${reason}`);
    }
    return this.turnAway({ name: claimed, proof: 'user', address });
  }

  private failedLogin(login: Login, credentials: Dict, address: string): Stranger {
    const [name = '', eauth = ''] = [textAt(credentials, 'username'), textAt(credentials, 'eauth')];
    const retryAfter = login.user ? undefined : login.retryAfter;
    return this.turnAway({ name, eauth, proof: 'eauth', address, retryAfter });
  }

  /** Refusals that cost the sender nothing are audited sparsely, or anyone could flood the bus and the returners. */
  private turnAway(claim: Omit<Stranger, 'isStranger'>): Stranger {
    const stranger = { ...claim, isStranger: true } as const;
    const wasChecked = claim.proof === 'eauth' && !claim.retryAfter;
    const second = Math.floor(performance.now() / 1000);
    if (this.cheapRefusals.second !== second) this.cheapRefusals = { second, count: 0 };
    if (wasChecked || ++this.cheapRefusals.count <= MAX_CHEAP_REFUSALS_PER_SECOND) {
      this.audit(stranger, 'login', claim.retryAfter ? 'throttled' : 'failed', { proof: claim.proof });
    } else this.core.counters.add('audit_events_dropped');
    return stranger;
  }

  /** A token ends with its method's removal from the config. */
  private async findToken(token: Value | undefined): Promise<Dict | undefined> {
    const data = await this.tokens.find(token);
    return data && this.logins.offers(holderOf(data).eauth) ? data : undefined;
  }

  private callerFor(user: EauthUser, proof: Caller['proof'], address: string): Caller {
    return { name: user.name, eauth: user.eauth, proof, address, acl: new Acl(eauthRules(this.core.opts, user)) };
  }

  private withRules(data: Dict): Dict {
    return data.set('auth_list', eauthRules(this.core.opts, holderOf(data)));
  }
}

/** A syndic passes on the rules that bind the job's user on Salt's upper master, which could not check them. */
function rulesFromAbove(load: Dict): Acl | undefined {
  const given = dictAt(load, 'kwargs')?.get('auth_list');
  if (!truthy(given)) return undefined;
  try {
    return new Acl(Array.isArray(given) ? given : []);
  } catch (error) {
    if (error instanceof AclError) return new Acl([]);
    throw error;
  }
}
