import * as fs from 'node:fs';
import { errorCode, isInside, runProgram, which } from '@brine/host';
import { CommandError } from '@brine/plugin';
import { attempt } from './errors.ts';
import {
  baseName,
  dirName,
  isDirectory,
  isLink,
  isTaken,
  joinPath,
  normalizePath,
  realPath,
  sortedNames,
} from './paths.ts';
import { copyWithAccess } from './write.ts';

/** Removes a file, a link or a whole folder. False if there was nothing. */
export function removePath(name: string): boolean {
  // A final slash would lead through a link.
  const path = name.replace(/(?<=[^/])\/+$/, '');
  if (!isTaken(path) || (path !== name && !isDirectory(name))) return false;
  if (path !== name && isLink(path)) throw new CommandError(`Could not remove '${name}': it is a symbolic link`);
  if (!isLink(path) && fs.realpathSync.native(path) === '/') throw new CommandError("Refusing to remove '/'");
  attempt(`Could not remove '${name}'`, () =>
    isDirectory(path) && !isLink(path) ? fs.rmSync(path, { recursive: true }) : fs.unlinkSync(path),
  );
  return true;
}

/** Removes what is at `target`, so that `source` can be moved there. It refuses if that would take the source too. */
export function clearTheWay(source: string, target: string): void {
  const place = (path: string): string =>
    joinPath(realPath(dirName(normalizePath(path))), baseName(normalizePath(path)));
  if (isInside(place(target), place(source))) {
    throw new CommandError(`Cannot move "${source}" to "${target}", which is or holds the source`);
  }
  // A rename replaces a file by itself, in one step.
  if (isDirectory(target) || isDirectory(source)) removePath(target);
}

/** Renames, across filesystems too. */
export function movePath(source: string, target: string): void {
  // So that a missing source is named alone.
  fs.lstatSync(source);
  try {
    fs.renameSync(source, target);
  } catch (error) {
    if (errorCode(error) !== 'EXDEV') throw error;
    const { status, stderr } = runProgram(which('mv') ?? 'mv', ['-fT', '--', source, target]);
    if (status !== 0) throw new CommandError(stderr.trim());
  }
}

/** Copies a folder to a new name, with modes and times. A link is copied as a link unless `followLinks`. */
export function copyTree(source: string, target: string, followLinks = false): void {
  const names = sortedNames(source);
  fs.mkdirSync(target, { mode: 0o700 });
  for (const name of names) {
    const [from, to] = [joinPath(source, name), joinPath(target, name)];
    if (isLink(from) && !followLinks) fs.symlinkSync(fs.readlinkSync(from), to);
    else if (isDirectory(from)) copyTree(from, to, followLinks);
    else if (fs.statSync(from).isFile()) copyWithAccess(from, to, false);
    else throw new CommandError(`${from} is not a regular file`);
  }
  const { mode, atime, mtime } = fs.statSync(source);
  fs.chmodSync(target, mode & 0o7777);
  fs.utimesSync(target, atime, mtime);
}

/** Has `build` make something beside `path`, and only then puts it in place of whatever is there. */
export function replaceTree(path: string, build: (temporary: string) => void): void {
  const staging = fs.mkdtempSync(joinPath(path.slice(0, -baseName(path).length), '.brine-'));
  const [fresh, old] = [joinPath(staging, 'new'), joinPath(staging, 'old')];
  try {
    build(fresh);
    if (isTaken(path)) fs.renameSync(path, old);
    fs.renameSync(fresh, path);
  } finally {
    if (isTaken(old) && !isTaken(path)) fs.renameSync(old, path);
    fs.rmSync(staging, { recursive: true, force: true });
  }
}
