import { randomUUID } from 'node:crypto';
import { accessSync, constants } from 'node:fs';
import { homedir } from 'node:os';
import { findGroup, findUser, groupIdsOf, statIfExists, type UserAccount, which } from '@brine/host';
import { CommandError } from '@brine/plugin';
import { runToEnd } from './launch.ts';

/** Who a command runs as. */
export interface Identity {
  /** Undefined when no user was asked for. */
  readonly user: UserAccount | undefined;
  readonly switchUser: readonly string[];
}

export function resolveIdentity(userName?: string | null, groupName?: string | null): Identity {
  const user = userName ? findUser(userName) : undefined;
  if (userName && !user) throw new CommandError(`User '${userName}' is not available`);
  const group = groupName ? findGroup(groupName) : undefined;
  if (groupName && !group) throw new CommandError(`Group '${groupName}' is not available`);
  const [ownUid, ownGid] = [process.geteuid?.() ?? 0, process.getegid?.() ?? 0];
  const uid = user?.uid ?? ownUid;
  if (uid === ownUid && (!group || group.gid === ownGid) && (!user || ownUid !== 0)) return { user, switchUser: [] };
  if (ownUid !== 0)
    throw new CommandError('Only a minion that runs as root can run a command as another user or group');
  const gid = group?.gid ?? user?.gid ?? ownGid;
  return { user, switchUser: switchCommand(uid, gid, (user ? groupIdsOf(user) : [ownGid]).join(',')) };
}

function switchCommand(uid: number, gid: number, groups: string): string[] {
  const setpriv = which('setpriv');
  if (setpriv) return [setpriv, `--reuid=${uid}`, `--regid=${gid}`, `--groups=${groups}`, '--'];
  return [which('chroot') ?? 'chroot', `--userspec=+${uid}:+${gid}`, `--groups=${groups}`, '--skip-chdir', '/'];
}

/** The home folder of the user, or of this process, if it is there; otherwise the root. */
export function defaultDirectory(user: UserAccount | undefined): string {
  try {
    const home = user?.home ?? homedir();
    accessSync(home, constants.R_OK);
    return statIfExists(home)?.isDirectory() ? home : '/';
  } catch {
    return '/';
  }
}

const LOGIN_TIMEOUT_SECONDS = 10;

/** The variables that the user has after logging in; undefined if logging in fails. */
export function loginEnvironment(user: UserAccount, shell: string): Map<string, string> | undefined {
  // Anyone but root would be asked for a password.
  if (process.geteuid?.() !== 0) return new Map();
  // Profiles may print, so the variables are marked off.
  const marker = randomUUID();
  const { stdout } = runToEnd({
    argv: ['su', '-s', shell, '-', user.name, '-c', `printf ${marker}; /usr/bin/env -0; printf ${marker}`],
    cwd: '/',
    env: ownEnvironment(),
    switchUser: [],
    timeoutSeconds: LOGIN_TIMEOUT_SECONDS,
  });
  const [, listing, after] = stdout.toString().split(marker);
  if (listing === undefined || after === undefined) return undefined;
  return new Map([...listing.matchAll(/([^=\0]+)=([^\0]*)\0/g)].map(([, name = '', value = '']) => [name, value]));
}

/** This process's variables, less those that are meant for it alone. */
export function ownEnvironment(): Map<string, string> {
  const env = new Map(Object.entries(process.env).map(([name, value = '']) => [name, value]));
  env.delete('NOTIFY_SOCKET');
  return env;
}

export function defaultShell(): string {
  return process.env.SHELL || '/bin/sh';
}
