import { createHash, randomBytes } from 'node:crypto';
import type { EauthUser } from '@brine/match';
import type { Store } from '@brine/store';
import { Dict, dict, Float, numberAt, textAt, textsAt, type Value } from '@brine/values';

/** Tokens that stand for a login. Only their hashes are stored, so a copy of the store lets nobody in. */
export class Tokens {
  private readonly opts: Dict;
  private readonly store: Store;

  constructor(opts: Dict, store: Store) {
    this.opts = opts;
    this.store = store;
  }

  /** Gives the token's data, as Salt has it. */
  async issue(user: EauthUser, wantedSeconds: number | undefined): Promise<Dict> {
    const seconds = (this.mayChooseExpiry(user) ? wantedSeconds : undefined) ?? numberAt(this.opts, 'token_expire');
    const [token, now] = [randomBytes(32).toString('hex'), Date.now()];
    const expiresAt = Math.min(Math.round(now + (seconds ?? 0) * 1000), Number.MAX_SAFE_INTEGER);
    const { name, eauth, groups } = user;
    const times = { start: new Float(now / 1000), expire: new Float(expiresAt / 1000) };
    const data = dict({ ...times, name, eauth, groups: groups.length > 0 ? groups : undefined });
    await this.store.addToken(hashOf(token), expiresAt, data);
    return data.copy().set('token', token);
  }

  /** Undefined for a token that is unknown or has expired. */
  async find(token: Value | undefined): Promise<Dict | undefined> {
    return typeof token === 'string' ? (await this.store.token(hashOf(token)))?.set('token', token) : undefined;
  }

  revoke(token: string): Promise<void> {
    return this.store.removeToken(hashOf(token));
  }

  private mayChooseExpiry({ eauth, name }: EauthUser): boolean {
    const allowed = this.opts.get('token_expire_user_override');
    return allowed === true || (allowed instanceof Dict && textsAt(allowed, eauth).includes(name));
  }
}

export function holderOf(data: Dict): EauthUser {
  return { eauth: textAt(data, 'eauth') ?? '', name: textAt(data, 'name') ?? '', groups: textsAt(data, 'groups') };
}

function hashOf(token: string): string {
  return createHash('sha256').update(token).digest('hex');
}
