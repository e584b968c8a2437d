import { join } from 'node:path';
import {
  errorCode,
  findGroup,
  findUser,
  type GroupAccount,
  groupIdsOf,
  readTextIfExists,
  runProgram,
  type UserAccount,
  which,
} from '@brine/host';
import { compareText } from '@brine/values';

/** A folder whose own account files are meant; null for this host's name service. */
export type Root = string | null;

export const GECOS_FIELDS = ['fullname', 'roomnumber', 'workphone', 'homephone', 'other'] as const;
export type GecosField = (typeof GECOS_FIELDS)[number];
export type UserInfo = ReturnType<typeof describeUser>;
export type GroupInfo = ReturnType<typeof describeGroup>;
export type ShadowInfo = ReturnType<typeof shadowEntries>[number];

function rowsOf(text = ''): string[][] {
  return text
    .split('\n')
    .filter((line) => /^[^#+-].*:.*:/.test(line))
    .map((line) => line.split(':'));
}

function readRows(database: string, root: Root): string[][] {
  const getent = root === null && which('getent');
  return rowsOf(getent ? runProgram(getent, [database]).stdout : readTextIfExists(join(root ?? '/', 'etc', database)));
}

export function allUsers(root: Root): UserAccount[] {
  return readRows('passwd', root).map(([name = '', password = '', uid, gid, gecos = '', home = '', shell = '']) => ({
    name,
    password,
    uid: Number(uid),
    gid: Number(gid),
    gecos,
    home,
    shell,
  }));
}

export function allGroups(root: Root): GroupAccount[] {
  return readRows('group', root).map(([name = '', password = '', gid, members = '']) => ({
    name,
    password,
    gid: Number(gid),
    members: members.split(',').filter(Boolean),
  }));
}

/** Sorted, with the primary group, and with every local name of an id that has several. */
export function groupNamesOf(user: UserAccount, root: Root): string[] {
  const local = allGroups(root ?? '/');
  const listed = local.filter(({ members }) => members.includes(user.name)).map(({ gid }) => gid);
  const names = (root === null ? groupIdsOf(user) : [user.gid, ...listed]).flatMap((id) => {
    const known = local.filter(({ gid }) => gid === id).map(({ name }) => name);
    return known.length > 0 || root !== null ? known : (findGroup(id)?.name ?? []);
  });
  return [...new Set(names)].sort(compareText);
}

export function describeUser(user: UserAccount, root: Root) {
  const { gid, home, name, password: passwd, shell, uid } = user;
  const [fullname = '', roomnumber = '', workphone = '', homephone = '', ...rest] = user.gecos.split(',');
  const gecos = { fullname, roomnumber, workphone, homephone, other: rest.join(',') };
  return { gid, groups: groupNamesOf(user, root), home, name, passwd, shell, uid, ...gecos };
}

export function userInfo(name: string, root: Root): UserInfo | undefined {
  const user = root === null ? findUser(name) : allUsers(root).find((each) => each.name === name);
  return user && describeUser(user, root);
}

export function describeGroup({ name, password, gid, members }: GroupAccount) {
  return { name, passwd: password, gid, members };
}

export function groupInfo(name: string, root: Root): GroupInfo | undefined {
  const group = root === null ? findGroup(name) : allGroups(root).find((each) => each.name === name);
  return group && describeGroup(group);
}

/** An empty field of days reads as -1. */
export function shadowEntries(root: Root) {
  return readRows('shadow', root ?? '/').map(([name = '', passwd = '', ...fields]) => {
    const days = (index: number): number => Number(fields[index] || -1);
    return {
      name,
      passwd,
      lstchg: days(0),
      min: days(1),
      max: days(2),
      warn: days(3),
      inact: days(4),
      expire: days(5),
    };
  });
}

/** Undefined too when this process may not read the file. */
export function shadowInfo(name: string, root: Root): ShadowInfo | undefined {
  try {
    return shadowEntries(root).find((entry) => entry.name === name);
  } catch (error) {
    if (errorCode(error) === 'EACCES') return undefined;
    throw error;
  }
}
