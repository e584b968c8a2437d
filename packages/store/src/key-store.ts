import { mkdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { listDirIfExists, readTextIfExists, statIfExists, writeFileAtomic } from '@brine/host';
import { compareText, type Dict, textAt } from '@brine/values';

/** Salt's folder for each state of a key. `denied` holds keys that clash with the one stored for their id. */
export const KEY_FOLDERS = {
  accepted: 'minions',
  pending: 'minions_pre',
  rejected: 'minions_rejected',
  denied: 'minions_denied',
} as const;

export type KeyState = keyof typeof KEY_FOLDERS;

/** An id becomes a file name, part of event tags and a line on the operator's terminal. */
export function isValidMinionId(id: unknown): id is string {
  return typeof id === 'string' && /^(?!\.)[^/\\\p{Cc}]+$/u.test(id) && Buffer.byteLength(id) <= 255;
}

/** Minions' public keys, in the folders of a master's `pki_dir`. */
export class KeyStore {
  readonly pkiDir: string;

  constructor(pkiDir: string) {
    this.pkiDir = pkiDir;
  }

  path(state: KeyState, id: string): string {
    if (!isValidMinionId(id)) throw new Error(`${JSON.stringify(id)} is not a valid minion id`);
    return join(this.pkiDir, KEY_FOLDERS[state], id);
  }

  list(state: KeyState): string[] {
    return listDirIfExists(join(this.pkiDir, KEY_FOLDERS[state])).filter(isValidMinionId).sort(compareText);
  }

  count(state: KeyState): number {
    return listDirIfExists(join(this.pkiDir, KEY_FOLDERS[state])).length;
  }

  read(state: KeyState, id: string): string | undefined {
    return readTextIfExists(this.path(state, id));
  }

  write(state: KeyState, id: string, pem: string): void {
    mkdirSync(join(this.pkiDir, KEY_FOLDERS[state]), { recursive: true, mode: 0o700 });
    writeFileAtomic(this.path(state, id), pem, { mode: 0o644 });
  }

  move(id: string, from: KeyState, to: KeyState): void {
    mkdirSync(join(this.pkiDir, KEY_FOLDERS[to]), { recursive: true, mode: 0o700 });
    renameSync(this.path(from, id), this.path(to, id));
  }

  remove(state: KeyState, id: string): void {
    rmSync(this.path(state, id), { force: true });
  }
}

function dropFilePath(opts: Dict): string {
  return join(textAt(opts, 'cachedir') ?? '', '.dfn');
}

/** Asks the master, ours or Salt's, for a new shared key, so that a removed minion can read no more publications. */
export function requestKeyRotation(opts: Dict): void {
  const cache = statIfExists(textAt(opts, 'cachedir') ?? '');
  // A master that has never run has no key to replace.
  if (!cache) return;
  const owner = process.geteuid?.() === 0 ? { uid: cache.uid } : {};
  writeFileAtomic(dropFilePath(opts), textAt(opts, 'id') ?? '', { mode: 0o400, durable: false, ...owner });
}

/** Whether a rotation has been asked for since the last call. */
export function takeKeyRotationRequest(opts: Dict): boolean {
  const path = dropFilePath(opts);
  if (!statIfExists(path)) return false;
  rmSync(path, { force: true });
  return true;
}
