import * as fs from 'node:fs';
import { findUser } from '@brine/host';
import {
  type Args,
  type Context,
  type Foresight,
  failed,
  type Outcome,
  param,
  reporting,
  StateFailure,
  succeeded,
} from '@brine/plugin';
import { str } from '@brine/values';
import {
  type Access,
  type Account,
  accessChanges,
  accessOf,
  accountParam,
  applyAccess,
  groupNameOf,
  makeDirectories,
  modeParam,
  userNameOf,
} from '../access.ts';
import { defineFileState, pathParam, type Step, windowsParams } from '../define.ts';
import { attempt } from '../errors.ts';
import { lackOfFolder, refusalBy } from '../foresight.ts';
import {
  dirName,
  exists,
  isAbsolute,
  isDirectory,
  isLink,
  isTaken,
  joinPath,
  normalizePath,
  reachableStats,
} from '../paths.ts';
import { clearTheWay, movePath, replaceTree } from '../trees.ts';
import { replaceWithLink } from '../write.ts';
import type { FileContext } from './managed.ts';

/** An owner that is always named: by default the minion's user, and that user's primary group. */
export function fullAccess(context: Context, user: Account | null, group: Account | null, mode: string | null): Access {
  const owner = user ?? str(context.opts.get('user') ?? 'root');
  return accessOf({ user: owner, group: group ?? groupNameOf(findUser(owner)?.gid ?? 0), mode });
}

function preflight(access: Access, name: string, hardTarget = '/'): void {
  const problems = [
    access.uid === undefined && `User ${access.user} does not exist`,
    access.gid === undefined && `Group ${access.group} does not exist`,
    !isAbsolute(name) && `Specified file ${name} is not an absolute path`,
    !isAbsolute(hardTarget) && `Specified target ${hardTarget} is not an absolute path`,
  ].filter(Boolean);
  if (problems.length > 0) throw new StateFailure(problems.join('. ') + (problems.length > 1 ? '.' : ''));
}

export const symlinkParams = {
  name: pathParam,
  target: param.text(),
  force: param.flag(false),
  backupname: param.text(null),
  makedirs: param.flag(false),
  user: accountParam(null),
  group: accountParam(null),
  mode: modeParam(),
  ...windowsParams,
  atomic: param.flag(false),
  disallow_copy_and_unlink: param.flag(false),
  inherit_user_and_group: param.flag(false),
  // In Salt this only decides whether a broken link counts as present, which it always does for this state.
  follow_symlinks: param.flag(true),
  kwargs: param.ignoredKeywords(),
  owner: accountParam(null),
};
type SymlinkArgs = Args<typeof symlinkParams>;

export const symlink = defineFileState({
  name: 'file.symlink',
  doc: 'Keeps a symbolic link to a target. What is in its way can be removed with force, or moved to backupname.',
  params: symlinkParams,
  plan: planSymlink,
});

export function planSymlink(context: FileContext, args: SymlinkArgs): Step {
  const { name, target } = args;
  const stats = reachableStats(name, false);
  const inherited = args.inherit_user_and_group && stats?.isSymbolicLink() ? stats : undefined;
  const user = args.user ?? args.owner ?? (inherited ? userNameOf(inherited.uid) : null);
  const access = fullAccess(context, user, args.group ?? (inherited ? groupNameOf(inherited.gid) : null), args.mode);
  preflight(access, name);
  const apply = (): Outcome => makeSymlink(args, access);
  const foresee = (): Foresight => ({
    changes: { new: name },
    ...refusalBy(
      () => args.backupname !== null && stats && !stats.isSymbolicLink() && backupPath(args, args.backupname),
    ),
    ...lackOfFolder(name, args.makedirs, `Directory ${dirName(name)} for symlink is not present`),
  });
  if (!stats) {
    const folder = dirName(name);
    const note = args.makedirs ? `\n${folder} will be created` : `\nDirectory ${folder} for symlink is not present`;
    return {
      comment: `Symlink ${name} to ${target} is set for creation${isDirectory(folder) ? '' : note}`,
      changes: { new: name },
      foresee,
      apply,
    };
  }
  if (stats.isSymbolicLink()) {
    if (normalizePath(fs.readlinkSync(name)) === normalizePath(target))
      return planLinkOwner(context, name, stats, access);
    return {
      comment: `Link ${name} target is set to be changed to ${target}`,
      changes: { change: name },
      foresee,
      apply,
    };
  }
  if (args.force || args.atomic || args.backupname !== null) {
    return {
      comment: `The file or directory ${name} is set for removal to make way for a new symlink targeting ${target}`,
      foresee,
      apply,
    };
  }
  if (context.test)
    return failed(`File or directory exists where the symlink ${name} should be. Did you mean to use force?`);
  const kind = stats.isFile() ? 'File' : stats.isDirectory() ? 'Directory' : 'File system entry';
  return failed(`${kind} exists where the symlink ${name} should be`);
}

function planLinkOwner(context: FileContext, name: string, stats: fs.Stats, access: Access): Step {
  const wanted = `${access.user}:${access.group}`;
  if (accessChanges(stats, access).size === 0) {
    return succeeded(
      context.test ? `The symlink ${name} is present` : `Symlink ${name} is present and owned by ${wanted}`,
    );
  }
  const current = `${userNameOf(stats.uid)}:${groupNameOf(stats.gid)}`;
  return {
    comment: `The symlink ${name} is present, but the ownership of the symlink would be changed from ${current} to ${wanted}`,
    changes: { ownership: current },
    foresee: reporting({ ownership: wanted }),
    apply() {
      attempt(`Failed to set ownership of symlink ${name} to ${wanted}`, () => applyAccess(name, access, false));
      return succeeded(`Set ownership of symlink ${name} to ${wanted}`, { ownership: wanted });
    },
  };
}

function makeSymlink(args: SymlinkArgs, access: Access): Outcome {
  const { name, target } = args;
  if (args.makedirs) makeDirectories(dirName(name), access);
  if (!isDirectory(dirName(name))) return failed(`Directory ${dirName(name)} for symlink is not present`);
  if (args.backupname !== null && isTaken(name) && !isLink(name)) moveAside(args, args.backupname);
  const replace = args.force && isDirectory(name) && !isLink(name) ? replaceTree : replaceWithLink;
  attempt(`Unable to create new symlink ${name} -> ${target}`, () =>
    replace(name, (temporary) => {
      fs.symlinkSync(target, temporary);
      applyAccess(temporary, access, false);
    }),
  );
  return succeeded(`Created new symlink ${name} -> ${target}`, { new: name });
}

function backupPath({ name, target, force }: SymlinkArgs, backupname: string): string {
  if (!isAbsolute(backupname) && backupname.includes('/')) {
    throw new StateFailure(`Backupname must be an absolute path or a file name: ${backupname}`);
  }
  const backup = joinPath(dirName(normalizePath(name)), backupname);
  if (isTaken(backup) && !force) {
    throw new StateFailure(`Symlink & backup dest exists and Force not set. ${name} -> ${target} - backup: ${backup}`);
  }
  return backup;
}

function moveAside(args: SymlinkArgs, backupname: string): void {
  const { name, disallow_copy_and_unlink } = args;
  const backup = backupPath(args, backupname);
  clearTheWay(name, backup);
  attempt(`Unable to rename ${name} to backup ${backup}`, () =>
    (disallow_copy_and_unlink ? fs.renameSync : movePath)(name, backup),
  );
}

export const hardlink = defineFileState({
  name: 'file.hardlink',
  doc: 'Keeps a second name for a file. The owner and dir_mode apply only to folders that makedirs creates.',
  params: {
    name: pathParam,
    target: param.text(),
    force: param.flag(false),
    makedirs: param.flag(false),
    user: accountParam(null),
    group: accountParam(null),
    dir_mode: modeParam(),
    kwargs: param.ignoredKeywords(),
    owner: accountParam(null),
  },
  plan(context, args) {
    const { name, target } = args;
    const access = fullAccess(context, args.user ?? args.owner, args.group, args.dir_mode);
    preflight(access, name, target);
    if (!exists(target)) return failed(`Target ${target} for hard link does not exist`);
    if (isDirectory(name)) return failed(`Unable to hard link to directory ${name}`);
    if (isDirectory(target)) return failed(`Unable to hard link from directory ${target}`);
    const noFolder = `Directory ${dirName(name)} for hard link is not present`;
    const link = (comment: string, forced?: string) => ({
      foresee: () => ({ changes: { forced, new: name }, ...lackOfFolder(name, args.makedirs, noFolder) }),
      apply(): Outcome {
        if (args.makedirs) makeDirectories(dirName(name), access);
        if (!isDirectory(dirName(name))) return failed(noFolder);
        attempt(`Unable to create new hard link ${name} -> ${target}`, () =>
          replaceWithLink(name, (temporary) => fs.linkSync(target, temporary)),
        );
        return succeeded(`${comment} hard link ${name} -> ${target}`, { forced, new: name });
      },
    });
    const [own, wanted] = [name, target].map((path) => fs.lstatSync(path, { bigint: true, throwIfNoEntry: false }));
    if (!own)
      return {
        comment: `Hard link ${name} to ${target} is set for creation`,
        changes: { new: name },
        ...link('Created new'),
      };
    if (own.ino === wanted?.ino && own.dev === wanted.dev) {
      return succeeded(
        context.test
          ? `The hard link ${name} is presently targetting ${target}`
          : `Target of hard link ${name} is already pointing to ${target}`,
      );
    }
    if (own.nlink > 1) {
      return {
        comment: `Link ${name} target is set to be changed to ${target}`,
        changes: { change: name },
        ...link('Set target of'),
      };
    }
    if (args.force) {
      const comment = `The file or directory ${name} is set for removal to make way for a new hard link targeting ${target}`;
      return { comment, ...link('Created new', 'File for hard link was forcibly replaced') };
    }
    const inTheWay = `exists where the hard link ${name} should be`;
    return failed(context.test ? `File or directory ${inTheWay}. Did you mean to use force?` : `File ${inTheWay}`);
  },
});
