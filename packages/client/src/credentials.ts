import { subscribeToEvents } from '@brine/events';
import { UserError } from '@brine/host';
import { currentUser, MasterClient, type Relay } from '@brine/transport';
import { Dict, dict, dictAt, numberAt, textAt, type Value } from '@brine/values';
import type { MasterLink } from './link.ts';

export type Credentials =
  { readonly token: string } | { readonly eauth: string; readonly username: string; readonly password: string };

/** The master does not know who is asking, or does not let them. */
export class AccessError extends UserError {
  /** The master's own words. */
  readonly reason: string;
  /** Whether the user is known, and lacks the permission. */
  readonly isDenial: boolean;
  /** Seconds, after too many failed logins. */
  readonly retryAfter: number | undefined;

  constructor(reason: string, reply = new Dict()) {
    const retryAfter = numberAt(reply, 'retry_after');
    const isDenial = reply.has('denied') || dictAt(reply, 'error')?.get('name') === 'AuthorizationError';
    const advice = retryAfter
      ? ` Too many logins have failed: try again in ${retryAfter} s.`
      : isDenial
        ? ' No rule permits this.'
        : '';
    super(`The master refused the request: ${reason}${advice}`);
    [this.reason, this.isDenial, this.retryAfter] = [reason, isDenial, retryAfter];
  }
}

/** Asks the master, Brine's or Salt's, on behalf of users of `external_auth`. It never sends the root key. */
export class EauthClient {
  private readonly opts: Dict;
  private readonly master: MasterClient;

  constructor(opts: Dict) {
    this.opts = opts;
    this.master = new MasterClient(opts);
  }

  /** Gives the token's data: `token`, `name`, `eauth`, `start`, `expire` and perhaps `groups`. */
  async logIn(login: Dict, relay?: Relay): Promise<Dict> {
    const reply = await this.request(login.copy().set('cmd', 'mk_token'), relay);
    if (reply instanceof Dict && textAt(reply, 'token')) return reply;
    throw new AccessError(
      'Could not authenticate using provided credentials',
      reply instanceof Dict ? reply : undefined,
    );
  }

  /** Undefined for a token that is unknown or has expired. */
  async describe(token: string): Promise<Dict | undefined> {
    const reply = await this.request(dict({ cmd: 'get_token', token }));
    return reply instanceof Dict && reply.has('name') ? reply : undefined;
  }

  /** False if the master is Salt's, which has no such command. */
  async logOut(token: string, relay?: Relay): Promise<boolean> {
    return (await this.request(dict({ cmd: 'rm_token', token }), relay)) === true;
  }

  link(credentials: Credentials, relay?: Relay): MasterLink {
    const proof = dict({ ...credentials });
    const withProof = (load: Dict): Dict => {
      if (load.get('cmd') === 'runner' || load.get('cmd') === 'wheel') return load.copy().update(proof);
      const kwargs = new Dict(dictAt(load, 'kwargs') ?? []).update(proof);
      return load.copy().set('kwargs', kwargs).set('user', currentUser());
    };
    return {
      request: (load) => this.request(withProof(load), relay),
      subscribe: (onEvent, wants) => subscribeToEvents(this.opts, onEvent, wants),
      close() {},
    };
  }

  close(): void {
    this.master.close();
  }

  private request(load: Dict, relay?: Relay): Promise<Value> {
    // A wheel function is answered only when it has ended.
    const option = load.get('cmd') === 'wheel' ? 'rest_timeout' : 'publish_timeout';
    return this.master.clearRequest(load, (numberAt(this.opts, option) ?? 300) * 1000, relay);
  }
}
