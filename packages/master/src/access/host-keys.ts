import { chmodSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { generateSecret, sameSecret } from '@brine/crypto';
import { findUser, readTextIfExists, runProgram, statIfExists, which, writeFileAtomic } from '@brine/host';
import { relayKeyOf, rootKeyPath } from '@brine/transport';
import { dictAt, hasGlob, matchesLoosely, str, textAt } from '@brine/values';
import type { Surroundings } from '../surroundings.ts';

/** The secrets in `cachedir` by which commands on this host prove who runs them. */
export class HostKeys {
  private readonly rootKey: string;
  private readonly userKeys = new Map<string, string>();

  constructor(scope: Surroundings) {
    this.rootKey = establishKey(rootKeyPath(scope.opts), process.geteuid?.());
    this.giveOutUserKeys(scope);
  }

  isRoot(key: string): boolean {
    return sameSecret(key, this.rootKey);
  }

  /** Whether a request comes from salt-api, whose word on its client's address can be taken. */
  isRelay(key: string): boolean {
    return sameSecret(key, relayKeyOf(this.rootKey));
  }

  /** The `publisher_acl` user who holds this key. The name that a request claims plays no part. */
  userWith(key: string): string | undefined {
    return [...this.userKeys].find(([, own]) => sameSecret(key, own))?.[0];
  }

  private giveOutUserKeys({ opts, log }: Surroundings): void {
    const patterns = (dictAt(opts, 'publisher_acl')?.keys() ?? []).map(str);
    if (patterns.length === 0) return;
    const cachedir = textAt(opts, 'cachedir') ?? '';
    // Users must reach their key, and need not list the folder.
    chmodSync(cachedir, statSync(cachedir).mode | 0o001);
    for (const name of new Set([...patterns, ...accountsMatching(patterns)])) {
      const [account, path] = [findUser(name), join(cachedir, `.${name}_key`)];
      if (!account && !isPattern(name)) log.warning(`publisher_acl names ${name}, and there is no such user`);
      if (!account || path === rootKeyPath(opts)) continue;
      if (process.geteuid?.() !== 0) log.warning(`Only root can give ${path} to ${name}. Run: chown ${name} ${path}`);
      this.userKeys.set(name, establishKey(path, account.uid));
    }
  }
}

function isPattern(name: string): boolean {
  return hasGlob(name) || /[\\^(|+{]/.test(name);
}

function accountsMatching(patterns: readonly string[]): string[] {
  if (!patterns.some(isPattern)) return [];
  const getent = which('getent');
  const listing = getent ? runProgram(getent, ['passwd']).stdout : (readTextIfExists('/etc/passwd') ?? '');
  const names = listing.split('\n').map((line) => line.split(':', 1)[0] ?? '');
  return names.filter((name) => name !== '' && patterns.some((pattern) => matchesLoosely(name, pattern)));
}

/** A key that stayed private is kept, so that long-running clients survive a restart. */
function establishKey(path: string, owner: number | undefined): string {
  const [stats, self] = [statIfExists(path), process.geteuid?.()];
  const isPrivate = stats && stats.uid === owner && (stats.mode & 0o077) === 0;
  const kept = isPrivate && (self === 0 || self === owner) ? readTextIfExists(path) : undefined;
  if (kept && kept.length >= 64 && kept.length <= 256) return kept;
  const key = generateSecret();
  rmSync(path, { force: true });
  writeFileAtomic(path, key, { mode: 0o600, uid: self === 0 ? owner : self });
  return key;
}
