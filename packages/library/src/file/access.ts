import * as fs from 'node:fs';
import { findGroup, findUser } from '@brine/host';
import { ArgumentProblem, InvocationError, type Param, param, paramKind, StateFailure } from '@brine/plugin';
import { Dict, repr, str, type Value } from '@brine/values';
import { dirName, isAbsolute, isDirectory, normalizePath } from './paths.ts';

/** A user or a group, by name or by id. */
export type Account = string | number;

export const accountParam = paramKind<Account, never>('a name or an id', (value) =>
  typeof value === 'string' || typeof value === 'number' ? value : undefined,
);

/** A mode as four octal digits. YAML reads both 644 and 0644 as the number 644. */
export function normalizeMode(mode: Value): string | null {
  if (mode === null || mode === '') return null;
  const digits = /^['"]*(?:0o)?0*([0-7]{1,4})['"]*$/.exec(str(mode))?.[1];
  if (digits === undefined) throw new ArgumentProblem(`must be an octal mode such as 0644, not ${repr(mode)}`);
  return digits.padStart(4, '0');
}

export const KEEP_MODE = 'keep';

export function modeParam(fallback: string | null = null): Param<string | null> {
  return { ...param.value(fallback), typeLabel: 'an octal mode', convert: normalizeMode };
}

export const modeOrKeepParam: Param<string | null> = {
  ...param.value(null),
  typeLabel: `an octal mode, or ${KEEP_MODE}`,
  convert: (value) => (str(value).toLowerCase() === KEEP_MODE ? KEEP_MODE : normalizeMode(value)),
};

export function formatMode(bits: number): string {
  return (bits & 0o7777).toString(8).padStart(4, '0');
}

export const uidOf = (user: Account): number | undefined => (typeof user === 'number' ? user : findUser(user)?.uid);
export const gidOf = (group: Account): number | undefined =>
  typeof group === 'number' ? group : findGroup(group)?.gid;
export const userNameOf = (uid: number): Account => findUser(uid)?.name ?? uid;
export const groupNameOf = (gid: number): Account => findGroup(gid)?.name ?? gid;

/** The owner and mode that something should have. Null leaves a property as it is. */
export interface Access {
  readonly user: Account | null;
  readonly group: Account | null;
  readonly mode: string | null;
  /** Undefined too for an account that does not exist, which an earlier state may yet create. */
  readonly uid: number | undefined;
  readonly gid: number | undefined;
}

export function accessOf(wanted: Partial<Pick<Access, 'user' | 'group' | 'mode'>>): Access {
  const [user = null, group = null] = [wanted.user, wanted.group].map((account) => (account === '' ? null : account));
  const uid = user === null ? undefined : uidOf(user);
  return { user, group, mode: wanted.mode ?? null, uid, gid: group === null ? undefined : gidOf(group) };
}

export function modeBits({ mode }: Pick<Access, 'mode'>): number | undefined {
  return mode === null ? undefined : Number.parseInt(mode, 8);
}

/** Call this when applying, not when planning: a dry run cannot know which accounts will exist by then. */
export function requireAccounts({ user, group, uid, gid }: Access): void {
  const noUser = user !== null && uid === undefined ? `User ${user} is not available ` : '';
  const noGroup = group !== null && gid === undefined ? `Group ${group} is not available` : '';
  if (noUser || noGroup) throw new StateFailure(noUser + noGroup);
}

export type CurrentAccess = Pick<fs.Stats, 'uid' | 'gid' | 'mode'>;

const isLinkMode = (mode: number): boolean => (mode & fs.constants.S_IFMT) === fs.constants.S_IFLNK;

/** The properties that differ, with their wanted values. A symlink has no mode of its own. */
export function accessChanges(current: CurrentAccess, wanted: Access): Dict {
  const changes = new Dict();
  if (wanted.user !== null && wanted.uid !== current.uid) changes.set('user', wanted.user);
  if (wanted.group !== null && wanted.gid !== current.gid) changes.set('group', wanted.group);
  if (wanted.mode !== null && !isLinkMode(current.mode) && wanted.mode !== formatMode(current.mode)) {
    changes.set('mode', wanted.mode);
  }
  return changes;
}

/** Gives the changes that it made. */
export function applyAccess(path: string, wanted: Access, followLinks = true): Dict {
  const current = followLinks ? fs.statSync(path) : fs.lstatSync(path);
  const changes = accessChanges(current, wanted);
  if (changes.size === 0) return changes;
  requireAccounts(wanted);
  const [uid, gid] = [wanted.uid ?? -1, wanted.gid ?? -1];
  if (current.isSymbolicLink()) {
    fs.lchownSync(path, uid, gid);
    return changes;
  }
  const mode = modeBits(wanted) ?? current.mode & 0o7777;
  if (changes.has('user') || changes.has('group')) {
    // Neither the old owners nor the new may briefly hold rights that are meant for the others.
    if (changes.has('mode')) fs.chmodSync(path, current.mode & mode);
    (followLinks ? fs.chownSync : fs.lchownSync)(path, uid, gid);
  }
  // A change of owner clears the set-id bits.
  fs.chmodSync(path, mode);
  return changes;
}

/** Creates a folder and any that are missing above it, each with this access. */
export function makeDirectories(path: string, access: Access = accessOf({})): void {
  const folder = normalizePath(path);
  if (isDirectory(folder)) return;
  requireAccounts(access);
  makeDirectories(dirName(folder), access);
  const isCustom = access.mode !== null;
  // Another process may be making the same folder.
  if (fs.mkdirSync(folder, { recursive: true, mode: isCustom ? 0o700 : 0o777 })) applyAccess(folder, access);
}

/** The mode for the folders above a file: whoever has any right to the file may enter them. */
export function folderModeFor(fileMode: string | null): string | null {
  return fileMode && `0${fileMode.slice(-3).replace(/[1-7]/g, (digit) => String(Number(digit) | 1))}`;
}

export function requireAbsolute(path: string, message = 'File path must be absolute.'): string {
  if (!isAbsolute(path)) throw new InvocationError(message);
  return path;
}
