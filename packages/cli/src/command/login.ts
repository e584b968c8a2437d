import { existsSync } from 'node:fs';
import { homedir, userInfo } from 'node:os';
import { join, resolve } from 'node:path';
import { EauthClient, type MasterLink, socketLink } from '@brine/client';
import { readTextIfExists, statIfExists, UserError, writeFileAtomic } from '@brine/host';
import { readRootKey } from '@brine/transport';
import { type Dict, dict, dictAt, matchesLoosely, str, textAt, truthy } from '@brine/values';
import { UsageError } from './parse.ts';
import { ask } from './prompt.ts';

/**
 * The way to the master for a user who logs in, or has a token and no key. Undefined for the others, unless they are
 * in `publisher_acl` and the command asks for those too.
 */
export async function linkAsUser(opts: Dict, also?: 'with a key too'): Promise<MasterLink | undefined> {
  const eauth = textAt(opts, 'eauth');
  if (eauth) return logIn(opts, eauth);
  if (truthy(opts.get('mktoken'))) throw new UsageError('--make-token needs --auth');
  // Root, which is the usual case, reads nothing more.
  if (process.geteuid?.() === 0) return undefined;
  if (hasKey(opts)) return also && isPublisher(opts) ? socketLink(opts) : undefined;
  const token = savedToken(opts);
  return token ? new EauthClient(opts).link({ token }) : undefined;
}

async function logIn(opts: Dict, eauth: string): Promise<MasterLink> {
  const client = new EauthClient(opts);
  const [name, makesToken] = [given(opts, 'username'), truthy(opts.get('mktoken'))];
  const token = makesToken || opts.has('password') ? undefined : savedToken(opts);
  const holder = token ? await client.describe(token) : undefined;
  if (token && holder?.get('eauth') === eauth && (name ?? holder.get('name')) === holder.get('name')) {
    return client.link({ token });
  }
  const username = (name ?? (await ask('username: '))) || userInfo().username;
  const login = { eauth, username, password: given(opts, 'password') ?? (await ask('password: ', 'hidden')) };
  // It has no business in what the command does with its options.
  opts.delete('password');
  if (!makesToken) return client.link(login);
  const made = textAt(await client.logIn(dict(login)), 'token') ?? '';
  writeFileAtomic(tokenPath(opts), made, { mode: 0o600 });
  return client.link({ token: made });
}

function given(opts: Dict, key: string): string | undefined {
  const value = opts.get(key) ?? null;
  return value === null ? undefined : str(value);
}

function hasKey(opts: Dict): boolean {
  try {
    return readRootKey(opts) !== '';
  } catch (error) {
    if (error instanceof UserError) return false;
    throw error;
  }
}

/** Whether this user has a key of their own, and is not the one whom the master runs as. */
function isPublisher(opts: Dict): boolean {
  const isListed = (who: string): boolean => matchesLoosely(userInfo().username, who);
  const ownsCache = statIfExists(textAt(opts, 'cachedir') ?? '')?.uid === process.geteuid?.();
  return !ownsCache && (dictAt(opts, 'publisher_acl')?.keys() ?? []).map(str).some(isListed);
}

function savedToken(opts: Dict): string | undefined {
  return readTextIfExists(tokenPath(opts))?.trim() || undefined;
}

/** Where Salt keeps it. */
function tokenPath(opts: Dict): string {
  const named = textAt(opts, 'token_file');
  if (named) return resolve(named.replace(/^~(?=\/)/, homedir));
  const folder = join(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'salt');
  return join(existsSync(folder) ? folder : homedir(), 'salt_token');
}
