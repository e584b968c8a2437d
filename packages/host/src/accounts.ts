import { readTextIfExists } from './files.ts';
import { runProgram, which } from './run.ts';
import { StatCache } from './stat-cache.ts';

// A state run creates accounts and then uses them, so each look-up checks that the files are still as they were read.

export interface UserAccount {
  readonly name: string;
  readonly password: string;
  readonly uid: number;
  readonly gid: number;
  readonly gecos: string;
  readonly home: string;
  readonly shell: string;
}

export interface GroupAccount {
  readonly name: string;
  readonly password: string;
  readonly gid: number;
  readonly members: readonly string[];
}

/** `getpwnam` for a string and `getpwuid` for a number. */
export function findUser(nameOrId: string | number): UserAccount | undefined {
  const fields = findEntry('passwd', nameOrId);
  if (!fields) return undefined;
  const [name = '', password = '', uid, gid, gecos = '', home = '', shell = ''] = fields;
  return { name, password, uid: Number(uid), gid: Number(gid), gecos, home, shell };
}

/** `getgrnam` for a string and `getgrgid` for a number. */
export function findGroup(nameOrId: string | number): GroupAccount | undefined {
  const fields = findEntry('group', nameOrId);
  if (!fields) return undefined;
  const [name = '', password = '', gid, members = ''] = fields;
  return { name, password, gid: Number(gid), members: members.split(',').filter(Boolean) };
}

/** `getgrouplist`: the ids of the user's primary group and of every group that lists the user. */
export function groupIdsOf(user: UserAccount): number[] {
  const { status, stdout, stderr } = runProgram(which('id') ?? 'id', ['-G', '--', user.name]);
  if (status !== 0) throw new Error(`Cannot list the groups of user '${user.name}': ${stderr.trim()}`);
  // Where accounts share a uid, `id` adds the primary group of the first of them.
  const borrowed = findUser(user.uid)?.gid;
  const isOwn = (gid: number): boolean =>
    gid === user.gid || gid !== borrowed || findGroup(gid)?.members.includes(user.name) === true;
  return stdout.trim().split(/\s+/).map(Number).filter(isOwn);
}

type Database = 'passwd' | 'group';

const ID_FIELD = 2;

function findEntry(database: Database, key: string | number): string[] | undefined {
  if (key === '' || /[\0\n:]/.test(String(key))) return undefined;
  const { sources, entries } = localDatabase(database);
  const fromFile = (): string[] | undefined =>
    entries.find((fields) => fields[typeof key === 'number' ? ID_FIELD : 0] === String(key));

  // Most accounts are local, and reading the file spares a process.
  const local = sources[0] === 'files' || sources[0] === 'compat' ? fromFile() : undefined;
  if (local || sources.join() === 'files') return local;
  const getent = which('getent');
  if (getent === undefined) return fromFile();
  // getent would take a name made of digits for an id.
  if (typeof key === 'string' && /^\s*[-+]?\d+$/.test(key)) return fromFile();
  const { status, stdout } = runProgram(getent, [database, '--', String(key)]);
  // A directory may answer under another spelling of the name.
  return status === 0 ? stdout.split('\n', 1)[0]?.split(':') : undefined;
}

interface LocalDatabase {
  /** From nsswitch.conf. */
  readonly sources: readonly string[];
  readonly entries: readonly string[][];
}

const databases = new StatCache<LocalDatabase>(2);

function localDatabase(database: Database): LocalDatabase {
  return databases.get(database, (watch) => {
    const read = (path: string): string => {
      watch(path);
      return readTextIfExists(path) ?? '';
    };
    const setting = new RegExp(`^\\s*${database}:([^#\\n]*)`, 'm').exec(read('/etc/nsswitch.conf'));
    const entries = read(`/etc/${database}`)
      .split('\n')
      .filter((line) => !/^[#+-]/.test(line))
      .map((line) => line.split(':'))
      .filter((fields) => fields.length > ID_FIELD);
    return { sources: setting?.[1]?.trim().split(/\s+/) ?? ['files'], entries };
  });
}
