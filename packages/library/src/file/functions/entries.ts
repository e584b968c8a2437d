import * as fs from 'node:fs';
import { CommandError, InvocationError, param } from '@brine/plugin';
import {
  accessOf,
  accountParam,
  applyAccess,
  formatMode,
  makeDirectories,
  modeBits,
  modeParam,
  requireAbsolute,
} from '../access.ts';
import { defineFileFunction, pathParam } from '../define.ts';
import { attempt } from '../errors.ts';
import {
  baseName,
  dirName,
  exists,
  isDirectory,
  isLink,
  isTaken,
  joinPath,
  normalizePath,
  realPath,
  walk,
} from '../paths.ts';
import { timeParams, touchPath } from '../states/presence.ts';
import { removeEmptyFolders } from '../states/tidied.ts';
import { copyTree, movePath, removePath, replaceTree } from '../trees.ts';
import { replaceWithLink, rewriteFile, writeContent } from '../write.ts';
import { requireDirectory } from './inspect.ts';

const ownerParams = { user: accountParam(null), group: accountParam(null) };
const pairParams = { src: pathParam, dst: pathParam };

function renamePath(src: string, dst: string): true {
  attempt(`Could not rename '${requireAbsolute(src)}' to '${dst}'`, () => fs.renameSync(src, dst));
  return true;
}

/** Copies the content of the files below `src` into the same places below `dst`. */
function mergeTree(src: string, dst: string): void {
  const counterpart = (path: string): string => joinPath(dst, path.slice(src.length).replace(/^\/+/, ''));
  makeDirectories(dst);
  for (const { folders, files } of [...walk(src)]) {
    for (const folder of folders.filter((each) => !isLink(each))) makeDirectories(counterpart(folder));
    for (const path of files) rewriteFile(counterpart(path), { path });
  }
}

const copy = defineFileFunction({
  name: 'file.copy',
  doc: 'Copies a file with its owner and mode. A folder needs `recurse`, and is merged into the target unless `remove_existing`.',
  params: { ...pairParams, recurse: param.flag(false), remove_existing: param.flag(false) },
  run(_, { src, dst, recurse, remove_existing }) {
    if (!exists(requireAbsolute(src))) throw new CommandError(`No such file or directory '${src}'`);
    if ((isDirectory(src) || isDirectory(dst)) && !recurse) {
      throw new InvocationError('Cannot copy overwriting a directory without recurse flag set to true!');
    }
    const { uid, gid, mode } = fs.statSync(src);
    const isRoot = process.geteuid?.() === 0;
    const access = accessOf({ ...(isRoot && { user: uid, group: gid }), mode: formatMode(mode) });
    attempt(`Could not copy '${src}' to '${dst}'`, () => {
      if (!isDirectory(src)) return writeContent(realPath(dst), { path: src }, { ...access, mode: modeBits(access) });
      if (remove_existing) replaceTree(normalizePath(dst), (temporary) => copyTree(src, temporary, true));
      else mergeTree(src, dst);
      applyAccess(dst, access);
    });
    return true;
  },
});

const symlink = defineFileFunction({
  name: 'file.symlink',
  doc: 'Makes `path` a symbolic link to `src`. With `force` or `atomic` it replaces a file or another link, in one step.',
  params: {
    src: param.text(),
    path: pathParam,
    force: param.flag(false),
    atomic: param.flag(false),
    follow_symlinks: param.flag(true),
  },
  run(_, { src, path, force, atomic }) {
    requireAbsolute(path, `Link path must be absolute: ${path}`);
    if (isLink(path) && normalizePath(fs.readlinkSync(path)) === normalizePath(src)) return true;
    if (isTaken(path) && !force && !atomic) {
      throw new CommandError(
        isLink(path) ? `Found existing symlink: ${path}` : `Existing path is not a symlink: ${path}`,
      );
    }
    attempt(`Could not create '${path}'`, () => replaceWithLink(path, (temporary) => fs.symlinkSync(src, temporary)));
    return true;
  },
});

/** Functions that make, move and remove things. */
export const entryFunctions = [
  copy,
  symlink,
  defineFileFunction({
    name: 'file.mkdir',
    doc: 'Creates a folder and any that are missing above it.',
    params: { dir_path: pathParam, ...ownerParams, mode: modeParam() },
    run(_, args) {
      makeDirectories(args.dir_path, accessOf(args));
      return true;
    },
  }),
  defineFileFunction({
    name: 'file.makedirs',
    doc: 'Creates the folders above a path. End the path with a slash to create it too.',
    params: { path: pathParam, ...ownerParams, mode: modeParam() },
    run(_, args) {
      const folder = normalizePath(dirName(args.path));
      if (isDirectory(folder)) return `Directory '${folder}' already exists`;
      if (exists(folder)) return `The path '${folder}' already exists and is not a directory`;
      makeDirectories(folder, accessOf(args));
      return null;
    },
  }),
  defineFileFunction({
    name: 'file.makedirs_perms',
    doc: 'Creates a folder, which must not exist yet, and any that are missing above it.',
    params: { name: pathParam, ...ownerParams, mode: modeParam('0755') },
    run(_, args) {
      // For the system's own refusal.
      if (isTaken(args.name)) fs.mkdirSync(args.name);
      makeDirectories(args.name, accessOf(args));
      return null;
    },
  }),
  defineFileFunction({
    name: 'file.touch',
    doc: 'Creates a file if need be, and sets its times, in seconds since the epoch, or to now.',
    params: { name: pathParam, ...timeParams },
    run(_, { name, atime, mtime }) {
      touchPath(name, atime, mtime);
      return true;
    },
  }),
  defineFileFunction({
    name: 'file.link',
    doc: 'Makes `path` a hard link to `src`.',
    params: { src: pathParam, path: param.text() },
    run(_, { src, path }) {
      requireAbsolute(src);
      attempt(`Could not create '${path}'`, () => fs.linkSync(src, path));
      return true;
    },
  }),
  defineFileFunction({
    name: 'file.rename',
    doc: 'Renames a path within one filesystem.',
    params: pairParams,
    run: (_, { src, dst }) => renamePath(src, dst),
  }),
  defineFileFunction({
    name: 'file.move',
    doc: 'Moves a path to a new name or into a folder, across filesystems too unless `disallow_copy_and_unlink`.',
    params: { ...pairParams, disallow_copy_and_unlink: param.flag(false) },
    run(_, { src, dst, disallow_copy_and_unlink }) {
      if (disallow_copy_and_unlink) return renamePath(src, dst);
      requireAbsolute(src, 'Source path must be absolute.');
      requireAbsolute(dst, 'Destination path must be absolute.');
      const target = isDirectory(dst) ? joinPath(dst, baseName(normalizePath(src))) : dst;
      attempt(`Unable to move '${src}' to '${dst}'`, () => {
        if (target !== dst && exists(target)) throw new CommandError(`Destination path '${target}' already exists`);
        movePath(src, target);
      });
      return { result: true, comment: `'${src}' moved to '${dst}'` };
    },
  }),
  defineFileFunction({
    name: 'file.remove',
    doc: 'Removes a file, a link or a whole folder. False if there was nothing to remove.',
    // `force` is for Windows.
    params: { path: pathParam, kwargs: param.ignoredKeywords(), force: param.flag(false) },
    run: (_, { path }) => removePath(requireAbsolute(path, `File path must be absolute: ${path}`)),
  }),
  defineFileFunction({
    name: 'file.rmdir',
    doc: 'Removes an empty folder, with `recurse` after the empty ones below it. `older_than` spares those changed within so many days.',
    params: {
      path: pathParam,
      recurse: param.flag(false),
      verbose: param.flag(false),
      older_than: param.integer(null),
    },
    run(_, { path, recurse, verbose, older_than }) {
      const report = removeEmptyFolders(requireDirectory(requireAbsolute(path)), recurse, older_than);
      return verbose ? report : report.result;
    },
  }),
];
