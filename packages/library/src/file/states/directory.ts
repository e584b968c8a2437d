import {
  type Args,
  type Foresight,
  failed,
  type Outcome,
  param,
  type StateContext,
  StateFailure,
  succeeded,
} from '@brine/plugin';
import { Dict, dict, repr, sequenceItems, str, truthy, type Value } from '@brine/values';
import {
  type Access,
  accessChanges,
  accessOf,
  accountParam,
  applyAccess,
  makeDirectories,
  modeParam,
  requireAccounts,
} from '../access.ts';
import { defineFileState, failUnlessAbsolute, pathParam, type Step, windowsParams } from '../define.ts';
import { lackOfAccounts, lackOfFolder } from '../foresight.ts';
import { dirName, exists, isDirectory, isFile, isLink, isTaken, reachableStats, walk } from '../paths.ts';
import { clearTheWay, movePath, removePath } from '../trees.ts';
import { findUnwanted } from './clean.ts';

export const directoryParams = {
  name: pathParam,
  user: accountParam(null),
  group: accountParam(null),
  recurse: param.value(null),
  max_depth: param.integer(null),
  dir_mode: modeParam(),
  file_mode: modeParam(),
  makedirs: param.flag(false),
  clean: param.flag(false),
  exclude_pat: param.texts(null),
  follow_symlinks: param.flag(false),
  force: param.flag(false),
  backupname: param.text(null),
  allow_symlink: param.flag(true),
  children_only: param.flag(false),
  ...windowsParams,
  win_perms_reset: param.value(false),
  kwargs: param.ignoredKeywords(),
  mode: modeParam(),
  owner: accountParam(null),
};
type DirectoryArgs = Args<typeof directoryParams>;

const RECURSE_TYPES = ['user', 'group', 'mode', 'ignore_files', 'ignore_dirs', 'silent'];

function readRecurse(recurse: Value): Set<string> {
  const items = truthy(recurse) ? sequenceItems(recurse)?.map(str) : [];
  if (!items) throw new StateFailure('"recurse" must be formed as a list of strings');
  if (items.some((item) => !RECURSE_TYPES.includes(item))) {
    throw new StateFailure(`Types for "recurse" limited to ${RECURSE_TYPES.map((type) => `"${type}"`).join(', ')}.`);
  }
  if (items.includes('ignore_files') && items.includes('ignore_dirs')) {
    throw new StateFailure('Must not specify "recurse" options "ignore_files" and "ignore_dirs" at the same time.');
  }
  return new Set(items);
}

export const directory = defineFileState({
  name: 'file.directory',
  doc: 'Keeps a folder with an owner and a mode. It can apply them to all that is inside, and remove what no required state manages.',
  params: directoryParams,
  plan: planDirectory,
});

export function planDirectory(context: StateContext, args: DirectoryArgs): Step {
  const name = args.name.replace(/(?<=.)\/$/, '');
  if (args.max_depth !== null && args.clean) return failed('Cannot specify both max_depth and clean');
  failUnlessAbsolute(name);
  const access = accessOf({ user: args.user ?? args.owner, group: args.group, mode: args.dir_mode ?? args.mode });
  const recurse = readRecurse(args.recurse);
  // With `force`, Salt replaces even a link to a folder.
  const isBlocked = isFile(name) || (isLink(name) && (args.force || !args.allow_symlink));
  if (isBlocked) return planReplacement(name, args, access);
  if (!isDirectory(name)) return planCreation(name, args, access, new Dict());
  return planUpkeep(context, { ...args, name }, access, recurse);
}

function announce(byPath: Dict): string {
  const lines = [...byPath].flatMap(([path, changes]) =>
    [...(changes as Dict)].map(([key, value]) => `${str(path)}: ${str(key)} - ${str(value)}\n`),
  );
  return `The following files will be changed:\n${lines.join('')}`;
}

const newFolder = (name: string): Dict => new Dict([[name, dict({ directory: 'new' })]]);

function create(name: string, args: DirectoryArgs, access: Access, changes: Dict): Outcome {
  if (!args.makedirs && !isDirectory(dirName(name)))
    return failed(`No directory to create ${name} in`, newFolder(name));
  makeDirectories(name, access);
  return succeeded('', changes.update(newFolder(name)));
}

function foreseeCreation(name: string, args: DirectoryArgs, access: Access, changes: Dict): Foresight {
  const lack = lackOfFolder(name, args.makedirs, `No directory to create ${name} in`);
  return {
    changes: changes.update(newFolder(name)),
    comment: `Directory ${name} is set to be created`,
    ...lack,
    ...lackOfAccounts(access),
  };
}

function planCreation(name: string, args: DirectoryArgs, access: Access, changes: Dict): Step {
  return {
    comment: announce(newFolder(name)),
    changes: changes.update(newFolder(name)),
    foresee: () => foreseeCreation(name, args, access, new Dict()),
    apply() {
      requireAccounts(access);
      return create(name, args, access, new Dict());
    },
  };
}

/** A file or a link is where the folder should be. */
function planReplacement(name: string, args: DirectoryArgs, access: Access): Step {
  const { backupname, force } = args;
  const kind = isFile(name) ? 'File' : 'Symlink';
  if (backupname === null && !force) return failed(`Specified location ${name} exists and is a ${kind.toLowerCase()}`);
  const isBackupTaken = backupname !== null && isTaken(backupname);
  if (isBackupTaken && !force) return failed(`File exists where the backup target ${backupname} should go`);
  const made = (): Dict => dict(backupname === null ? { forced: `${kind} was forcibly replaced` } : {});
  const foresee = () => foreseeCreation(name, args, access, made());
  const apply = (): Outcome => {
    requireAccounts(access);
    if (backupname === null) removePath(name);
    else {
      clearTheWay(name, backupname);
      movePath(name, backupname);
    }
    return create(name, args, access, made());
  };
  if (backupname === null)
    return {
      ...planCreation(name, args, access, dict({ forced: `${kind} would be forcibly replaced` })),
      foresee,
      apply,
    };
  const forced = isBackupTaken ? `Existing file at backup path ${backupname} would be removed` : undefined;
  const changes = dict({ forced, backup: `${name} would be renamed to ${backupname}` }).update(newFolder(name));
  return { comment: `${name} would be backed up and replaced with a new directory`, changes, foresee, apply };
}

/** Each path inside the folder that `recurse` covers, with the access that it should have. */
function* descendants(args: DirectoryArgs, access: Access, recurse: Set<string>): Generator<[string, Access]> {
  if (recurse.size === 0) return;
  const narrowed = (mode: string | null): Access => ({
    ...access,
    ...(!recurse.has('user') && { user: null, uid: undefined }),
    ...(!recurse.has('group') && { group: null, gid: undefined }),
    mode: recurse.has('mode') ? mode : null,
  });
  const [forFiles, forFolders] = [narrowed(args.file_mode ?? access.mode), narrowed(access.mode)];
  for (const { files, folders } of walk(args.name, { maxDepth: args.max_depth })) {
    if (!recurse.has('ignore_files')) for (const path of files) yield [path, forFiles];
    if (!recurse.has('ignore_dirs')) for (const path of folders) yield [path, forFolders];
  }
}

function planUpkeep(context: StateContext, args: DirectoryArgs, access: Access, recurse: Set<string>): Step {
  const { name, follow_symlinks } = args;
  const own: [string, Access][] = args.children_only ? [] : [[name, access]];
  const faults = [...descendants(args, access, recurse), ...own].flatMap(([path, wanted]) => {
    const stats = reachableStats(path, follow_symlinks);
    const changes = stats && accessChanges(stats, wanted);
    return changes?.size ? [{ path, wanted, changes }] : [];
  });
  const unwanted = args.clean ? findUnwanted(context, name, [], args.exclude_pat) : { all: [], topmost: [] };
  const byPath = new Dict(faults.map(({ path, changes }) => [path, changes]));
  for (const path of unwanted.all) byPath.set(path, dict({ removed: 'Removed due to clean' }));
  if (byPath.size === 0) return succeeded(`The directory ${name} is in the correct state`);
  const report = (mend: (fault: (typeof faults)[number]) => Dict): Dict => {
    const changes = recurse.has('silent') ? dict({ recursion: 'Changes silenced' }) : byPath.copy();
    // Salt repeats the last owner and mode that it set, the folder's own first, at the top level.
    for (const fault of faults.toSorted((a, b) => Number(b.path === name) - Number(a.path === name))) {
      const made = mend(fault);
      if (fault.path !== name || !recurse.has('silent')) changes.update(made);
    }
    return unwanted.topmost.length > 0 ? changes.set('removed', unwanted.topmost) : changes;
  };
  const unnamed = (['group', 'user'] as const).find((key) => recurse.has(key) && access[key] === null);
  const failure =
    unnamed && unwanted.topmost.length === 0
      ? `${unnamed} not specified, but configured as a target for recursive ownership management`
      : undefined;
  const foresee = (): Foresight => ({
    changes: report((fault) => fault.changes),
    comment: `Directory ${name} is set to be updated`,
    inputs: repr(byPath),
    failure,
    ...lackOfAccounts(access),
  });
  const apply = (): Outcome => {
    requireAccounts(access);
    const changes = report(({ path, wanted }) =>
      (follow_symlinks ? exists : isTaken)(path) ? applyAccess(path, wanted, follow_symlinks) : new Dict(),
    );
    for (const path of unwanted.topmost) removePath(path);
    if (unwanted.topmost.length > 0) return succeeded(`Files cleaned from directory ${name}`, changes);
    if (failure) return failed(failure, changes);
    return succeeded(`Directory ${name}${args.children_only ? '/*' : ''} updated`, changes);
  };
  return { comment: announce(byPath), changes: byPath, foresee, apply };
}
