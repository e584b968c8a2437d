import { findGroup } from '@brine/host';
import { type Args, param } from '@brine/plugin';
import { compareText } from '@brine/values';
import { gidOf } from '../file/access.ts';
import { isDirectory } from '../file/paths.ts';
import { GECOS_FIELDS, type GecosField, type ShadowInfo, type UserInfo } from './database.ts';
import { nameList, nameOrId, optionalInteger, optionalText } from './params.ts';
import { AGEING, AGEING_KEYS, type AgeingKey, DEFAULT_HASH } from './shadow.ts';

const windowsOnly = param.unsupported(null, 'it is for Windows');

export const presentParams = {
  name: param.text(),
  uid: optionalInteger(null),
  gid: nameOrId(null),
  usergroup: param.flag(null),
  groups: nameList(null),
  optional_groups: nameList(null),
  remove_groups: param.flag(true),
  home: optionalText(null),
  createhome: param.flag(true),
  persist_home: param.flag(false),
  password: optionalText(null),
  hash_password: param.flag(false),
  enforce_password: param.flag(true),
  empty_password: param.flag(false),
  shell: optionalText(null),
  unique: param.flag(true),
  system: param.flag(false),
  fullname: param.text(null),
  roomnumber: param.text(null),
  workphone: param.text(null),
  homephone: param.text(null),
  other: param.text(null),
  /** Only BSD has login classes. */
  loginclass: param.value(null),
  date: optionalInteger(null),
  mindays: optionalInteger(null),
  maxdays: optionalInteger(null),
  inactdays: optionalInteger(null),
  warndays: optionalInteger(null),
  expire: optionalInteger(null),
  win_homedrive: windowsOnly,
  win_profile: windowsOnly,
  win_logonscript: windowsOnly,
  win_description: windowsOnly,
  nologinit: param.flag(false),
  allow_uid_change: param.flag(false),
  allow_gid_change: param.flag(false),
  password_lock: param.flag(null),
  local: param.flag(false),
};

/** `password` is a hash by now, and `groups` holds the optional ones that exist. */
export type WantedUser = Args<typeof presentParams>;

export const REDACTED = 'XXX-REDACTED-XXX';

/** The wanted value of each property that differs, under the name that Salt shows. It holds no secret. */
export type Drift = {
  uid?: number;
  gid?: string | number;
  groups?: string[];
  home?: string;
  homeDoesNotExist?: string;
  shell?: string;
  passwd?: typeof REDACTED;
  empty_password?: true;
  password_lock?: boolean;
} & { [K in AgeingKey]?: number } & { [K in GecosField]?: string };

export function driftOf(wanted: WantedUser, user: UserInfo, shadow: ShadowInfo | undefined): Drift {
  const drift: Drift = {};
  const gid = wanted.usergroup && findGroup(wanted.name) ? wanted.name : wanted.gid;
  if (wanted.uid !== null && wanted.uid !== user.uid) drift.uid = wanted.uid;
  if (gid !== null && gidOf(gid) !== user.gid) drift.gid = gid;
  const groups = groupsToSet(wanted, user, gidOf(gid ?? user.gid));
  if (groups) drift.groups = groups;
  const home = wanted.home ?? user.home;
  if (home !== user.home) drift.home = home;
  if (wanted.createhome && !isDirectory(home)) drift.homeDoesNotExist = home;
  if (wanted.shell !== null && wanted.shell !== user.shell) drift.shell = wanted.shell;
  Object.assign(drift, shadowDriftOf(wanted, shadow));
  for (const field of GECOS_FIELDS) {
    const value = wanted[field];
    if (value !== null && value !== user[field]) drift[field] = value;
  }
  return drift;
}

export function shadowDriftOf(wanted: WantedUser, shadow: ShadowInfo | undefined): Drift {
  const drift: Drift = {};
  const stored = shadow?.passwd ?? '';
  // A lock that was asked for is not a different password.
  const holds = (hash: string): boolean => stored === hash || (wanted.password_lock === true && stored === `!${hash}`);
  const { password, empty_password, enforce_password } = wanted;
  if (empty_password) {
    if (!holds('')) drift.empty_password = true;
  } else if (password !== null && !holds(password) && (enforce_password || stored === DEFAULT_HASH)) {
    drift.passwd = REDACTED;
  }
  for (const key of AGEING_KEYS) {
    // An expiry of 0 means "not set" to Salt.
    const days = key === 'expire' ? wanted.expire || null : wanted[key];
    if (days !== null && days !== shadow?.[AGEING[key].field]) drift[key] = days;
  }
  if (wanted.password_lock === !stored.startsWith('!')) drift.password_lock = wanted.password_lock;
  return drift;
}

/** The supplementary groups, if they differ. Groups are compared by id, since one id may have several names. */
function groupsToSet(wanted: WantedUser, user: UserInfo, primary: number | undefined): string[] | undefined {
  const kept = wanted.remove_groups && wanted.groups !== null ? [] : user.groups;
  const names = [...new Set([...(wanted.groups ?? []), ...kept])].filter((group) => gidOf(group) !== primary);
  const wantedIds = new Set(names.map(gidOf));
  // Salt never takes a user out of the group of the same name.
  const ownGroup = names.includes(user.name) ? undefined : gidOf(user.name);
  const heldIds = new Set(user.groups.map(gidOf).filter((id) => ![primary, user.gid, ownGroup].includes(id)));
  const isSame = heldIds.size === wantedIds.size && [...wantedIds].every((id) => heldIds.has(id));
  return isSame ? undefined : names.sort(compareText);
}
