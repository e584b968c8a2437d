import { setTimeout as delay } from 'node:timers/promises';
import { sameSecret } from '@brine/crypto';
import { errorMessage, OptionError } from '@brine/host';
import type { EauthUser } from '@brine/match';
import { Dict, dictAt, numberAt, str, textAt } from '@brine/values';
import { Turnstile } from '../runners/turnstile.ts';
import type { Surroundings } from '../surroundings.ts';
import type { Backend } from './backend.ts';
import { pamBackend } from './pam.ts';
import { fileBackend } from './password-file.ts';
import { Throttle } from './throttle.ts';

const CHECKS = { quick: 8, total: 8, waiting: 1000, slowAfterMs: 0 };
/** Every failure takes at least this long, which hides whether the user exists. */
const FAILURE_MS = 1000;
const MAX_LENGTH = 1024;

/** With `retryAfter`, in seconds, the password was not looked at. */
export type Login = { readonly user: EauthUser } | { readonly user?: undefined; readonly retryAfter?: number };

/** Checks names and passwords against the methods of `external_auth`. */
export class Logins {
  private readonly scope: Surroundings;
  private readonly backends = new Map<string, Backend>();
  private readonly throttle: Throttle;
  private readonly turnstile = new Turnstile(CHECKS);

  constructor(scope: Surroundings) {
    const { opts, counters } = scope;
    this.scope = scope;
    for (const [name, section] of dictAt(opts, 'external_auth') ?? []) {
      this.backends.set(str(name), openBackend(str(name), section instanceof Dict ? section : new Dict(), opts));
    }
    const [failures = 0, seconds = 0] = [numberAt(opts, 'eauth_max_failures'), numberAt(opts, 'eauth_failure_window')];
    this.throttle = new Throttle(failures, seconds, () => counters.add('login_failures_forgotten'));
  }

  offers(eauth: string): boolean {
    return this.backends.has(eauth);
  }

  async check(credentials: Dict, address: string): Promise<Login> {
    const [eauth, name] = [textAt(credentials, 'eauth') ?? '', textAt(credentials, 'username') ?? ''];
    // YAML may have made a number of it.
    const password = str(credentials.get('password') ?? '');
    // Everyone shares the one secret, so changing the name must not buy more guesses.
    const account = eauth === 'sharedsecret' ? '' : name.slice(0, MAX_LENGTH);
    const startedAt = performance.now();
    const turn = await this.turnstile.enter();
    if (!turn) return this.putOff('logins_refused', 1, `${CHECKS.waiting} logins are already waiting`);
    try {
      // Asked only now, so that guesses sent all at once are stopped too.
      const wait = this.throttle.wait(address, account);
      if (wait > 0) return this.putOff('logins_throttled', wait, `too many have failed from ${address}`);
      const groups = await this.verify(eauth, name, password);
      this.throttle[groups ? 'succeed' : 'fail'](address, account);
      if (groups) return { user: { eauth, name, groups } };
    } finally {
      turn.end();
    }
    this.scope.counters.add('logins_failed');
    this.scope.log.warning(`Authentication failure from ${address} for user ${JSON.stringify(name.slice(0, 64))}`);
    await delay(Math.max(0, startedAt + FAILURE_MS - performance.now()), undefined, { ref: false });
    return {};
  }

  private async verify(eauth: string, name: string, password: string): Promise<readonly string[] | undefined> {
    // A C library would stop reading at a NUL.
    const isUsable = (text: string): boolean => text !== '' && text.length <= MAX_LENGTH && !text.includes('\0');
    if (!isUsable(name) || !isUsable(password) || /\p{Cc}/u.test(name)) return undefined;
    try {
      return await this.backends.get(eauth)?.(name, password);
    } catch (error) {
      this.scope.log.error(`Cannot check a password with ${eauth}: ${errorMessage(error)}`);
      return undefined;
    }
  }

  private putOff(counter: string, retryAfter: number, reason: string): Login {
    if (this.scope.counters.add(counter)) this.scope.log.warning(`Refused a login: ${reason}`);
    return { retryAfter };
  }
}

function openBackend(name: string, section: Dict, opts: Dict): Backend {
  if (name === 'pam') return pamBackend(opts);
  if (name === 'file') return fileBackend(section);
  const path = ['external_auth', name];
  if (name !== 'sharedsecret') {
    throw new OptionError(
      path,
      `external_auth: Brine does not support '${name}'. Choose from pam, file and sharedsecret`,
    );
  }
  const secret = textAt(opts, 'sharedsecret');
  if (!secret) throw new OptionError(path, "external_auth: sharedsecret needs the option 'sharedsecret', as text");
  return async (_, password) => (sameSecret(password, secret) ? [] : undefined);
}
