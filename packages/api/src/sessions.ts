import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type { EauthClient } from '@brine/client';
import { fireIfRunning } from '@brine/events';
import { Acl, eauthRules } from '@brine/match';
import { type Relay, readRootKey, relayKeyOf } from '@brine/transport';
import { type Dict, dict, type Fields, listAt, numberAt, textAt, textsAt } from '@brine/values';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { HttpError } from './http/errors.ts';
import { isForeign } from './http/origins.ts';
import type { Settings } from './settings.ts';

export interface Session {
  readonly token: string;
  readonly name: string;
  readonly eauth: string;
  readonly address: string;
  /** The token's data, as the master has it. */
  readonly data: Dict;
  readonly acl: Acl;
}

const COOKIE = /(?:^|;)\s*session_id="?([^;"]*)/;
const TOKEN = /^[0-9a-f]{16,128}$/;

/** A session is one of the master's tokens. Nothing is kept here, so it outlasts a restart of either daemon. */
export class Sessions {
  private readonly opts: Dict;
  private readonly settings: Settings;
  private readonly master: EauthClient;

  constructor(opts: Dict, settings: Settings, master: EauthClient) {
    this.opts = opts;
    this.settings = settings;
    this.master = master;
  }

  /** Throws unless the request has a token that the master still honours. */
  async of(request: FastifyRequest): Promise<Session> {
    const sent = request.headers['x-auth-token'];
    const token = String(sent || (COOKIE.exec(request.headers.cookie ?? '')?.[1] ?? ''));
    // A browser adds the cookie by itself, whoever made the page.
    if (token && !sent && isForeign(request, this.settings)) throw new HttpError(403, 'Cross-site request refused');
    const data = TOKEN.test(token) ? await this.master.describe(token) : undefined;
    if (!data) throw new HttpError(401, 'No permission -- see authorization schemes');
    return this.admit(request, token, data);
  }

  async logIn(request: FastifyRequest, login: Dict): Promise<Session> {
    await this.checkAddress(request, textAt(login, 'username') ?? '');
    const [eauth, username, password, token_expire] = ['eauth', 'username', 'password', 'token_expire'].map((key) =>
      login.get(key),
    );
    const data = await this.master.logIn(dict({ eauth, username, password, token_expire }), this.relayFor(request));
    return this.admit(request, textAt(data, 'token') ?? '', data);
  }

  async logOut(request: FastifyRequest, reply: FastifyReply): Promise<void> {
    const { token } = await this.of(request);
    if (!(await this.master.logOut(token, this.relayFor(request)))) {
      // Salt's master keeps a file for each token, and its own salt-api removes that.
      rmSync(join(textAt(this.opts, 'cachedir') ?? '', 'tokens', `${token}.p`), { force: true });
    }
    this.setCookie(request, reply, undefined);
  }

  /** Without a session, the cookie is removed. Another site cannot log a browser in as someone else. */
  setCookie(request: FastifyRequest, reply: FastifyReply, session: Session | undefined): void {
    if (isForeign(request, this.settings)) return;
    const { rootPrefix, corsOrigins } = this.settings;
    const seconds = session ? Math.ceil((numberAt(session.data, 'expire') ?? 0) - Date.now() / 1000) : 0;
    const isSecure = request.protocol === 'https';
    const isShared = isSecure && corsOrigins.some((origin) => origin !== '*');
    const terms = `Max-Age=${seconds}; Path=${rootPrefix || '/'}; HttpOnly; SameSite=${isShared ? 'None' : 'Strict'}`;
    reply.header('Set-Cookie', `session_id=${session?.token ?? ''}; ${terms}${isSecure ? '; Secure' : ''}`);
  }

  /** Applies `api_acl`. */
  async checkAddress(request: FastifyRequest, name: string): Promise<void> {
    const users = this.settings.addressesByUser;
    const addresses = users && textsAt(users, users.has(name) ? name : '*');
    const address = addressOf(request);
    if (!addresses || addresses.includes('*') || addresses.includes(address)) return;
    await this.audit({ name: name.slice(0, 256), address }, 'login', 'denied');
    throw new HttpError(401, 'No permission -- see authorization schemes');
  }

  /** Tells the master who the client is, for its limit on failed logins and its audit. */
  relayFor(request: FastifyRequest): Relay {
    return { address: addressOf(request), key: relayKeyOf(readRootKey(this.opts)) };
  }

  /** For what does not pass the master's own gate. */
  async audit(
    who: { name: string | null; eauth?: string; address: string },
    action: string,
    outcome: 'allowed' | 'denied',
    more?: Fields,
  ): Promise<void> {
    const data = dict({ action, outcome, user: who.name, eauth: who.eauth ?? null, address: who.address, ...more });
    await fireIfRunning(this.opts, [{ tag: `brine/audit/${action}/${outcome}`, data }]);
  }

  private async admit(request: FastifyRequest, token: string, data: Dict): Promise<Session> {
    const [name, eauth] = [textAt(data, 'name') ?? '', textAt(data, 'eauth') ?? ''];
    await this.checkAddress(request, name);
    // Salt's master does not say which rules apply.
    const rules = listAt(data, 'auth_list') ?? eauthRules(this.opts, { name, eauth, groups: textsAt(data, 'groups') });
    return { token, name, eauth, data, address: addressOf(request), acl: new Acl(rules) };
  }
}

export function addressOf(request: FastifyRequest): string {
  return (request.ip ?? 'unknown').replace(/^::ffff:/, '');
}
