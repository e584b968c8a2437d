import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { listDirIfExists, statIfExists } from '@brine/host';
import { type Dict, matchesLoosely, numberAt, str, textAt, truthy, withinTimeLimit } from '@brine/values';
import type { Surroundings } from '../surroundings.ts';

type Scope = Pick<Surroundings, 'opts' | 'log'>;

export function isAutoRejected(scope: Scope, id: string): boolean {
  return isListedIn(scope, 'autoreject_file', id);
}

/** Whether a key may be accepted without an operator. A pre-approval in `minions_autosign` is used up. */
export function isAutoSigned(scope: Scope, id: string, grains: Dict | undefined): boolean {
  return (
    truthy(scope.opts.get('auto_accept')) ||
    isListedIn(scope, 'autosign_file', id) ||
    takePreApproval(scope, id) ||
    hasApprovedGrain(scope, grains)
  );
}

/** Throws `MatchTimeout`. */
function isListedIn(scope: Scope, option: string, id: string): boolean {
  const lines = trustedLines(scope, textAt(scope.opts, option));
  return lines.length > 0 && withinTimeLimit(`the ${option}`, () => lines.some((line) => matchesLoosely(id, line)));
}

function takePreApproval({ opts, log }: Scope, id: string): boolean {
  const path = join(textAt(opts, 'pki_dir') ?? '', 'minions_autosign', id);
  const stats = statIfExists(path);
  if (!stats) return false;
  rmSync(path);
  const minutes = numberAt(opts, 'autosign_timeout') ?? 120;
  const expired = minutes > 0 && Date.now() - stats.mtimeMs > minutes * 60_000;
  if (expired) log.warning(`The pre-approval of ${id} is older than autosign_timeout`);
  return !expired;
}

function hasApprovedGrain(scope: Scope, grains: Dict | undefined): boolean {
  const folder = textAt(scope.opts, 'autosign_grains_dir');
  if (!folder || !grains) return false;
  return listDirIfExists(folder).some((name) => {
    const value = grains.get(name);
    return value !== undefined && trustedLines(scope, join(folder, name)).includes(str(value));
  });
}

/** Whoever can write such a file can admit a minion, so one that others can write counts as empty. */
function trustedLines({ opts, log }: Scope, path: string | undefined): string[] {
  const stats = path ? statIfExists(path) : undefined;
  if (!path || !stats?.isFile()) return [];
  const groupTrusted = truthy(opts.get('permissive_pki_access')) && process.getgroups?.().includes(stats.gid);
  if (stats.mode & (groupTrusted ? 0o002 : 0o022)) {
    log.warnOnce(`Ignoring ${path}: it is writable by its group or by everyone`);
    return [];
  }
  const lines = readFileSync(path, 'utf8').split('\n');
  return lines.map((line) => line.trim()).filter((line) => line !== '' && !line.startsWith('#'));
}
