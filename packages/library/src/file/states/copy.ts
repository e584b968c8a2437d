import { statSync } from 'node:fs';
import { isInside } from '@brine/host';
import { failed, param, StateFailure, succeeded } from '@brine/plugin';
import { Dict } from '@brine/values';
import {
  type Access,
  accessChanges,
  accessOf,
  accountParam,
  applyAccess,
  folderModeFor,
  formatMode,
  makeDirectories,
  modeBits,
  modeParam,
  requireAccounts,
} from '../access.ts';
import { holds } from '../content.ts';
import { defineFileState, failUnlessAbsolute, pathParam } from '../define.ts';
import { attempt } from '../errors.ts';
import { fileChange, lackOfAccounts, lackOfFolder } from '../foresight.ts';
import {
  baseName,
  dirName,
  exists,
  expandVariables,
  isDirectory,
  isFile,
  isTaken,
  joinPath,
  normalizePath,
  realPath,
  walk,
} from '../paths.ts';
import { clearTheWay, copyTree, movePath, replaceTree } from '../trees.ts';
import { writeContent } from '../write.ts';
import { fullAccess } from './links.ts';

const notOverwritten = (name: string) => succeeded(`The target file "${name}" exists and will not be overwritten`);

const noFolderFor = (name: string): string => `The target directory ${dirName(name)} is not present`;

function prepareFolder(name: string, makedirs: boolean, access?: Access): void {
  if (makedirs) makeDirectories(dirName(name), access);
  if (!isDirectory(dirName(name))) throw new StateFailure(noFolderFor(name));
}

/** Whatever was at `target` stays until the copy is complete. */
function copyOver(source: string, target: string, access: Access): void {
  const copyFile = (path: string): void =>
    writeContent(path, { path: source }, { mode: modeBits(access), uid: access.uid, gid: access.gid });
  if (isDirectory(source)) {
    replaceTree(target, (temporary) => {
      copyTree(source, temporary);
      for (const { files, folders } of walk(temporary)) {
        for (const path of [...files, ...folders]) applyAccess(path, { ...access, mode: null }, false);
      }
      applyAccess(temporary, access);
    });
  } else if (isDirectory(target)) replaceTree(target, copyFile);
  else copyFile(target);
}

export const copy = defineFileState({
  name: 'file.copy',
  doc: 'Copies a file or a folder of this host, if the target does not exist. With force it copies on every run.',
  params: {
    name: pathParam,
    source: pathParam,
    force: param.flag(false),
    makedirs: param.flag(false),
    preserve: param.flag(false),
    user: accountParam(null),
    group: accountParam(null),
    mode: modeParam(),
    dir_mode: modeParam(),
    subdir: param.flag(false),
    kwargs: param.ignoredKeywords(),
    owner: accountParam(null),
  },
  plan(context, args) {
    const { source } = args;
    failUnlessAbsolute(args.name);
    if (!exists(source)) return failed(`Source file "${source}" is not present`);
    const name = args.subdir && isDirectory(args.name) ? joinPath(args.name, baseName(source)) : args.name;
    if (isTaken(name) && !args.force) return notOverwritten(name);
    if (isDirectory(source) && isInside(realPath(source), realPath(dirName(normalizePath(name))))) {
      return failed(`Cannot copy "${source}" into itself`);
    }
    const stats = statSync(source);
    const access = args.preserve
      ? accessOf({ user: stats.uid, group: stats.gid, mode: formatMode(stats.mode) })
      : fullAccess(context, args.user ?? args.owner, args.group, args.mode ?? formatMode(stats.mode));
    const plainCopy = { uid: process.geteuid?.() ?? 0, gid: process.getegid?.() ?? 0, mode: stats.mode };
    const changes = new Dict([[name, source]]).update(args.preserve ? [] : accessChanges(plainCopy, access));
    return {
      comment: `File "${source}" is set to be copied to "${name}"`,
      foresee: () => ({
        changes,
        // The source is a file of the host's own, which a plan has no business to show.
        files: stats.isFile() ? [fileChange(name, { path: source }, `<a copy of ${source}>`)] : [],
        isRoutine: isFile(name) && stats.isFile() && holds(name, { path: source }),
        ...lackOfFolder(name, args.makedirs, noFolderFor(name)),
        ...lackOfAccounts(access),
      }),
      apply() {
        requireAccounts(access);
        const isSame = isFile(name) && stats.isFile() && holds(name, { path: source });
        prepareFolder(normalizePath(name), args.makedirs, {
          ...access,
          mode: args.dir_mode ?? folderModeFor(access.mode),
        });
        attempt(`Failed to copy "${source}" to "${name}"`, () => copyOver(source, normalizePath(name), access));
        return succeeded(
          `Copied "${source}" to "${args.name}"${isSame ? ' - files are identical but force flag is set' : ''}`,
          changes,
        );
      },
    };
  },
});

const expandedPath = {
  ...pathParam,
  convert: (value: Parameters<typeof pathParam.convert>[0]) => expandVariables(pathParam.convert(value)),
};

export const rename = defineFileState({
  name: 'file.rename',
  doc: 'Moves a file or a folder, if it is still at its old place. Environment variables in both paths are expanded.',
  params: {
    name: expandedPath,
    source: expandedPath,
    force: param.flag(false),
    makedirs: param.flag(false),
    kwargs: param.ignoredKeywords(),
  },
  plan(_, { name, source, force, makedirs }) {
    failUnlessAbsolute(name);
    if (!isTaken(source)) return succeeded(`Source file "${source}" has already been moved out of place`);
    if (isTaken(name) && !force) return notOverwritten(name);
    return {
      comment: `File "${source}" is set to be moved to "${name}"`,
      foresee: () => ({ changes: new Dict([[name, source]]), ...lackOfFolder(name, makedirs, noFolderFor(name)) }),
      apply() {
        prepareFolder(normalizePath(name), makedirs);
        clearTheWay(source, name);
        attempt(`Failed to move "${source}" to "${name}"`, () => movePath(source, name));
        return succeeded(`Moved "${source}" to "${name}"`, new Dict([[name, source]]));
      },
    };
  },
});
