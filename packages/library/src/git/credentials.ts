import { unescape as unescapeUrl } from 'node:querystring';
import { InvocationError } from '@brine/plugin';

/** A remote's URL without credentials, and what makes git supply them from its environment. */
export interface Remote {
  readonly url: string;
  readonly options: readonly string[];
  readonly env: Readonly<Record<string, string>>;
}

const HELPER = `!f() { test "$1" != get || printf 'username=%s\\npassword=%s\\n' "$BRINE_GIT_USER" "$BRINE_GIT_PASS"; }; f`;

/**
 * Credentials never stay in a URL, whether given or stored: git passes the URL to its helper programs as an argument,
 * which every user of the host can read.
 */
export function remoteOf(address: string, httpsUser: string | null = null, httpsPass: string | null = null): Remote {
  const [, scheme = '', inline, host = '', path = ''] = /^(https?:\/\/)(?:([^/]*)@)?([^/]*)(.*)$/is.exec(address) ?? [];
  const isGiven = httpsUser !== null || httpsPass !== null;
  if (isGiven && scheme.toLowerCase() !== 'https://') throw new InvocationError('Basic Auth only supported for HTTPS');
  if (!isGiven && inline === undefined) return { url: address, options: [], env: {} };
  const [user = '', password] = isGiven ? [httpsUser ?? '', httpsPass] : splitUserInfo(inline ?? '');
  if (/[\n\0]/.test(user + password)) throw new InvocationError('HTTPS credentials cannot hold a line break');
  // Only this host hears them. With no password, the user's own helpers may know one.
  const helpers = [...(password ? ['credential.helper='] : []), `credential.${scheme}${host}.helper=${HELPER}`];
  return {
    url: scheme + host + path,
    options: helpers.flatMap((setting) => ['-c', setting]),
    env: { BRINE_GIT_USER: user, BRINE_GIT_PASS: password ?? '' },
  };
}

function splitUserInfo(text: string): string[] {
  return text.split(/:(.*)/s, 2).map((part) => unescapeUrl(part));
}
