import { linkSync, mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { errorCode, processStatus, readTextIfExists, sleepSync, unlessMissing } from '@brine/host';

/** What `fileserver.lock` leaves. Any other lock names the process that holds it, and ends with that process. */
const BY_OPERATOR = 'operator';
const POLL_MS = 50;

const lockPath = (folder: string): string => join(folder, 'update.lk');

/** Runs `update` once no other process is updating this copy. Undefined if the operator has locked it. */
export function whileLocked<T>(folder: string, update: () => T): T | undefined {
  if (!takeLock(folder, `${process.pid} ${processStatus(process.pid)?.startTicks}`)) return undefined;
  try {
    return update();
  } finally {
    clearLock(folder);
  }
}

/** Stops updates until the lock is cleared. False if they are stopped already. */
export function setLock(folder: string): boolean {
  return takeLock(folder, BY_OPERATOR);
}

/** False if there was none. */
export function clearLock(folder: string): boolean {
  return unlessMissing(() => rmSync(lockPath(folder)) ?? true) ?? false;
}

function takeLock(folder: string, holder: string): boolean {
  while (!createLock(folder, holder)) {
    const other = readTextIfExists(lockPath(folder));
    if (other === BY_OPERATOR) return false;
    if (other === undefined) continue;
    const [pid = 0, startTicks] = other.split(' ').map(Number);
    if (startTicks !== undefined && processStatus(pid)?.startTicks === startTicks) sleepSync(POLL_MS);
    else clearAfterCrash(folder);
  }
  return true;
}

/** A link appears whole or not at all, so nobody reads a lock that is still empty. */
function createLock(folder: string, holder: string): boolean {
  const draft = `${lockPath(folder)}.${process.pid}`;
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  writeFileSync(draft, holder);
  try {
    linkSync(draft, lockPath(folder));
    return true;
  } catch (error) {
    if (errorCode(error) === 'EEXIST') return false;
    throw error;
  } finally {
    rmSync(draft, { force: true });
  }
}

/** A git that was killed leaves locks of its own, which would fail every later fetch. */
function clearAfterCrash(folder: string): void {
  const repository = join(folder, 'repository');
  const paths = unlessMissing(() => readdirSync(repository, { recursive: true, encoding: 'utf8' })) ?? [];
  for (const path of paths) if (path.endsWith('.lock')) rmSync(join(repository, path), { force: true });
  clearLock(folder);
}
