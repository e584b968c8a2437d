import { closeSync, lchownSync, mkdirSync, openSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { findUser, lstatIfExists, type UserAccount, UserError } from '@brine/host';
import { type Dict, textAt, truthy } from '@brine/values';

/** Salt's exit code for a `user` that does not exist, or that this process cannot become. */
const EXIT_NO_USER = 67;

/** The account that the `user` option names, unless this process already runs as it. */
export function accountToBecome(opts: Dict): UserAccount | undefined {
  const [name, self] = [textAt(opts, 'user') ?? 'root', process.geteuid?.()];
  const account = name === String(self) ? undefined : findUser(name);
  if (name === String(self) || account?.uid === self) return undefined;
  if (!account) throw new UserError(`The option 'user' names ${name}, and there is no such user`, EXIT_NO_USER);
  if (self !== 0) throw new UserError(`Only root can run this as ${name} (the option 'user')`, EXIT_NO_USER);
  return account;
}

/** Creates the folders of keys, caches and sockets, private from the start, and gives them to `owner`. */
export function prepareFolders(opts: Dict, owner: UserAccount | undefined, options: readonly string[]): void {
  if (!truthy(opts.get('verify_env'))) return;
  const shared = truthy(opts.get('permissive_pki_access'));
  for (const option of options) {
    const folder = textAt(opts, option) ?? '';
    mkdirSync(dirname(folder), { recursive: true, mode: 0o755 });
    mkdirSync(folder, { recursive: true, mode: option === 'pki_dir' && !shared ? 0o700 : 0o750 });
    if (owner) giveTree(folder, owner, option === 'pki_dir');
  }
}

/** A cache that already has the right owner may be huge, so only keys are always checked one by one. */
function giveTree(path: string, owner: UserAccount, everyFile: boolean): void {
  const stats = lstatIfExists(path);
  if (!stats || (stats.uid === owner.uid && !everyFile)) return;
  // Children first, while the owner cannot yet swap a folder for a link.
  if (stats.isDirectory()) for (const name of readdirSync(path)) giveTree(join(path, name), owner, everyFile);
  if (stats.uid !== owner.uid && (stats.isDirectory() || stats.nlink === 1)) lchownSync(path, owner.uid, owner.gid);
}

/** Gives up root for good. */
export function become(opts: Dict, account: UserAccount): void {
  const logFile = textAt(opts, 'log_file');
  if (logFile && truthy(opts.get('verify_env'))) handOverLog(logFile, account);
  // Node has had this since 0.9.4, but its type definitions leave it out.
  (process as unknown as { initgroups(user: string, group: number): void }).initgroups(account.name, account.gid);
  process.setgid?.(account.gid);
  process.setuid?.(account.uid);
  Object.assign(process.env, { HOME: account.home, USER: account.name, LOGNAME: account.name, SHELL: account.shell });
}

function handOverLog(path: string, { uid, gid }: UserAccount): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o755 });
  if (!lstatIfExists(path)) closeSync(openSync(path, 'wx', 0o640));
  const stats = lstatIfExists(path);
  if (stats?.isFile() && stats.nlink === 1) lchownSync(path, uid, gid);
}
