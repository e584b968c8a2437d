import * as fs from 'node:fs';
import {
  errorCode,
  readTextIfExists,
  replaceFile,
  runProgram,
  statIfExists,
  type WriteOptions,
  which,
} from '@brine/host';
import { bytesOf, type Content, chunksOf } from './content.ts';
import { dirName, isTaken, joinPath, realPath } from './paths.ts';

/** Why a file may be writable but not replaceable: it is a mount point, or its folder takes no new files, as in /proc. */
const NOT_REPLACEABLE = ['EBUSY', 'EACCES', 'EPERM', 'EROFS', 'ENOENT'];

/** Gives a path new content, owner and mode in one step. If that fails, the old content stays. */
export function writeContent(path: string, content: Content, options: WriteOptions = {}): void {
  commit(path, content, options, () => {});
}

/** Changes the content of a file and nothing else about it: its other names, ACL and extended attributes stay. */
export function rewriteFile(name: string, content: Content, keepInode = false): void {
  const path = realPath(name);
  const stats = statIfExists(path);
  if (stats && !stats.isFile()) fs.writeFileSync(name, bytesOf(content));
  else if (stats && (keepInode || stats.nlink > 1)) overwrite(path, bytesOf(content), {});
  else commit(path, content, {}, (fd) => stats && copyMetadata(path, fd));
}

function commit(path: string, content: Content, options: WriteOptions, prepare: (fd: number) => void): void {
  const fill = (fd: number): void => {
    prepare(fd);
    for (const chunk of chunksOf(content)) fs.writeFileSync(fd, chunk);
  };
  try {
    replaceFile(path, fill, options);
  } catch (error) {
    const mayOverwrite =
      NOT_REPLACEABLE.includes(errorCode(error) ?? '') && isTaken(path) && fs.lstatSync(path).isFile();
    if (!mayOverwrite) throw aboutTarget(error, path);
    overwrite(path, bytesOf(content), options);
  }
  restoreLabel(path);
}

/** The name of the temporary file would mean nothing to a user. */
function aboutTarget(error: unknown, path: string): unknown {
  const failedPath = (error as NodeJS.ErrnoException).path;
  return failedPath?.includes('/.brine-') ? Object.assign(error as Error, { path, dest: undefined }) : error;
}

/** Writes in place. The file grows first, so that a full disk fails before any old byte is touched. */
function overwrite(path: string, bytes: Buffer, { mode, uid, gid }: WriteOptions): void {
  const fd = fs.openSync(path, fs.constants.O_WRONLY | fs.constants.O_NOFOLLOW);
  const writeRange = (start: number, end: number): void => {
    for (let at = start; at < end; ) at += fs.writeSync(fd, bytes, at, end - at, at === 0 ? null : at);
  };
  try {
    const old = fs.fstatSync(fd);
    const oldMode = old.mode & 0o7777;
    if (mode !== undefined && (oldMode & mode) !== oldMode) fs.fchmodSync(fd, oldMode & mode);
    if ((uid ?? old.uid) !== old.uid || (gid ?? old.gid) !== old.gid) fs.fchownSync(fd, uid ?? -1, gid ?? -1);
    growOrRevert(fd, old.size, () => writeRange(old.size, bytes.length));
    writeRange(0, Math.min(old.size, bytes.length));
    if (bytes.length < old.size) fs.ftruncateSync(fd, bytes.length);
    if ((fs.fstatSync(fd).mode & 0o7777) !== (mode ?? oldMode)) fs.fchmodSync(fd, mode ?? oldMode);
  } finally {
    fs.closeSync(fd);
  }
}

function growOrRevert(fd: number, size: number, grow: () => void): void {
  try {
    grow();
  } catch (error) {
    if (fs.fstatSync(fd).size > size) fs.ftruncateSync(fd, size);
    throw error;
  }
}

/** Adds to the end of a file in place, since a program may have it open. A failure leaves nothing behind. */
export function appendBytes(path: string, bytes: Buffer): void {
  const fd = fs.openSync(path, 'a');
  try {
    growOrRevert(fd, fs.fstatSync(fd).size, () => fs.writeFileSync(fd, bytes));
  } finally {
    fs.closeSync(fd);
  }
}

/** Node has no calls for extended attributes. A `cp` without these options, such as BusyBox's, copies nothing. */
function copyMetadata(path: string, fd: number): void {
  const cp = which('cp');
  if (!cp) return;
  runProgram(cp, ['--attributes-only', '--preserve=all', '--', path, `/proc/${process.pid}/fd/${fd}`]);
  fs.futimesSync(fd, new Date(), new Date());
}

/** A new file takes its folder's SELinux label, which may not be the one that the policy gives its name. */
function restoreLabel(path: string): void {
  const restorecon = readTextIfExists('/sys/fs/selinux/enforce') === '1' && which('restorecon');
  if (restorecon) runProgram(restorecon, ['--', path]);
}

/** Copies a file with its mode and times, and with its owner if that is wanted and allowed. */
export function copyWithAccess(source: string, target: string, keepOwner = true): void {
  const { mode, uid, gid, atime, mtime } = fs.statSync(source);
  const owner = keepOwner && process.geteuid?.() === 0 ? { uid, gid } : undefined;
  // Set-id bits must not pass to another owner.
  writeContent(target, { path: source }, { mode: mode & (owner ? 0o7777 : 0o777), ...owner });
  fs.utimesSync(target, atime, mtime);
}

/** Puts a link at `path` in one step, in place of any file there. `create` makes it under the name that it is given. */
export function replaceWithLink(path: string, create: (temporary: string) => void): void {
  const temporary = joinPath(dirName(path), `.brine-${process.pid}-${Math.random().toString(36).slice(2)}`);
  try {
    create(temporary);
    fs.renameSync(temporary, path);
  } finally {
    if (isTaken(temporary)) fs.unlinkSync(temporary);
  }
}
