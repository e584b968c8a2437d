import * as fs from 'node:fs';
import { ArgumentProblem, CommandError, InvocationError, param } from '@brine/plugin';
import { Dict, dict, dictAt, type Literal, str, Tuple, textAt, truthy, type Value } from '@brine/values';
import {
  type Account,
  accessChanges,
  accessOf,
  accountParam,
  applyAccess,
  formatMode,
  gidOf,
  groupNameOf,
  modeParam,
  normalizeMode,
  uidOf,
  userNameOf,
} from '../access.ts';
import { applyAttributes, attributeChanges, listAttributes, runChattr } from '../attributes.ts';
import { defineFileFunction, pathParam } from '../define.ts';
import { exists, isDirectory, isTaken } from '../paths.ts';
import { NO_SELINUX } from '../states/managed-params.ts';
import { statsOf } from './inspect.ts';

/** Required, but None is allowed. */
export const nullableAccount = { ...accountParam(null), fallback: undefined };
export const nullableMode = { ...modeParam(), fallback: undefined };

const noSelinux = param.unsupported(null, NO_SELINUX);
export const selinuxParams = { seuser: noSelinux, serole: noSelinux, setype: noSelinux, serange: noSelinux };

function getter(name: string, property: string, read: (stats: fs.Stats) => Literal) {
  return defineFileFunction({
    name: `file.get_${name}`,
    doc: `The ${property} of a path.`,
    params: { path: pathParam, follow_symlinks: param.flag(true) },
    run: (_, { path, follow_symlinks }) => read(statsOf(path, follow_symlinks)),
  });
}

/** Gives what is wrong as text, or None. */
function changeOwner(path: string, user: Account | null, group: Account | null, followLinks: boolean): string | null {
  const access = accessOf({ user, group });
  const problems = [
    access.user !== null && access.uid === undefined ? 'User does not exist\n' : '',
    access.group !== null && access.gid === undefined ? 'Group does not exist\n' : '',
    isTaken(path) ? '' : 'File not found',
  ].join('');
  if (problems) return problems;
  (followLinks && exists(path) ? fs.chownSync : fs.lchownSync)(path, access.uid ?? -1, access.gid ?? -1);
  return null;
}

function setMode(path: string, mode: Value): string {
  if (!exists(path)) throw new CommandError(`${path}: File not found`);
  try {
    fs.chmodSync(path, normalizeMode(str(mode) || '0') ?? 0);
  } catch (error) {
    if (error instanceof ArgumentProblem) return `Invalid Mode ${str(mode).replace(/^0+/, '')}`;
    throw error;
  }
  return formatMode(fs.statSync(path).mode);
}

const ownerParams = { path: pathParam, user: nullableAccount, group: nullableAccount };

const checkPerms = defineFileFunction({
  name: 'file.check_perms',
  doc: "Gives a path an owner, a mode and attributes, unless the `test` option is on. Returns a state's result with those changes, and what the path had before.",
  params: {
    name: pathParam,
    ret: param.value(),
    user: nullableAccount,
    group: nullableAccount,
    mode: nullableMode,
    attrs: param.text(null),
    follow_symlinks: param.flag(false),
    ...selinuxParams,
  },
  run(context, args) {
    const { name, user, group, follow_symlinks } = args;
    const [stats, access] = [statsOf(name, follow_symlinks), accessOf(args)];
    const isDry = truthy(context.opts.get('test'));
    const planned = accessChanges(stats, access);
    const attrs = isDirectory(name) || stats.isSymbolicLink() ? null : args.attrs;
    if (!isDry) applyAccess(name, access, follow_symlinks && exists(name));
    const ret =
      args.ret instanceof Dict && args.ret.size > 0 ? args.ret : dict({ name, changes: {}, comment: '', result: true });
    const changes = (dictAt(ret, 'changes') ?? new Dict())
      .update(planned)
      .update((isDry ? attributeChanges : applyAttributes)(name, attrs));
    ret.set('changes', changes).set('comment', textAt(ret, 'comment') ?? '');
    if (isDry && changes.size > 0) ret.set('result', null);
    const before = {
      luser: typeof user === 'number' ? stats.uid : userNameOf(stats.uid),
      lgroup: typeof group === 'number' ? stats.gid : groupNameOf(stats.gid),
      lmode: formatMode(stats.mode),
    };
    return new Tuple([
      ret,
      dict({
        ...before,
        cuser: planned.get('user'),
        cgroup: planned.get('group'),
        cmode: isDry ? undefined : planned.get('mode'),
      }),
    ]);
  },
});

export const ownershipFunctions = [
  checkPerms,
  getter('uid', "owner's id", ({ uid }) => uid),
  getter('gid', 'group id', ({ gid }) => gid),
  getter('user', "owner's name", ({ uid }) => userNameOf(uid)),
  getter('group', 'group name', ({ gid }) => groupNameOf(gid)),
  getter('mode', 'mode, as four octal digits,', ({ mode }) => formatMode(mode)),
  defineFileFunction({
    name: 'file.uid_to_user',
    doc: 'The name of a user id, or the id itself if it has none.',
    params: { uid: param.integer() },
    run: (_, { uid }) => userNameOf(uid),
  }),
  defineFileFunction({
    name: 'file.gid_to_group',
    doc: 'The name of a group id, or the id itself if it has none.',
    params: { gid: accountParam() },
    run(_, { gid }) {
      const id = /^\d+$/.test(String(gid)) ? Number(gid) : gidOf(gid);
      return id === undefined ? '' : groupNameOf(id);
    },
  }),
  defineFileFunction({
    name: 'file.user_to_uid',
    doc: "The id of a user, or an empty string if there is none. None means the minion's own user.",
    params: { user: nullableAccount },
    run: (_, { user }) => (user === null ? process.getuid?.() : uidOf(user)) ?? '',
  }),
  defineFileFunction({
    name: 'file.group_to_gid',
    doc: 'The id of a group, or an empty string if there is none.',
    params: { group: nullableAccount },
    run: (_, { group }) => gidOf(group ?? '') ?? '',
  }),
  defineFileFunction({
    name: 'file.chown',
    doc: 'Sets the owner and the group of a path. Gives None, or what was wrong.',
    params: ownerParams,
    run: (_, { path, user, group }) => changeOwner(path, user, group, true),
  }),
  defineFileFunction({
    name: 'file.lchown',
    doc: 'As file.chown, but for a symbolic link itself.',
    params: ownerParams,
    run: (_, { path, user, group }) => changeOwner(path, user, group, false),
  }),
  defineFileFunction({
    name: 'file.chgrp',
    doc: 'Sets the group of a path. Gives None, or what was wrong.',
    params: { path: pathParam, group: nullableAccount },
    run: (_, { path, group }) => changeOwner(path, statsOf(path, true).uid, group, true),
  }),
  defineFileFunction({
    name: 'file.set_mode',
    doc: 'Sets the mode of a path, and gives it.',
    params: { path: pathParam, mode: param.value() },
    run: (_, { path, mode }) => setMode(path, mode),
  }),
  defineFileFunction({
    name: 'file.lsattr',
    doc: 'The attribute flags of a file, or of each entry of a folder. None if lsattr is not installed.',
    params: { path: param.text() },
    run(_, { path }) {
      if (!exists(path)) throw new InvocationError(`File or directory does not exist: ${path}`);
      const attributes = listAttributes(path);
      return attributes ? new Dict(attributes) : null;
    },
  }),
  defineFileFunction({
    name: 'file.chattr',
    doc: 'Adds or removes attribute flags of files. Gives whether that worked.',
    params: {
      files: param.rest(),
      kwargs: param.ignoredKeywords(),
      operator: param.text(null),
      attributes: param.text(null),
      flags: param.text(null),
      version: param.text(null),
    },
    run(context, { files, operator, attributes, flags, version }) {
      if (operator !== 'add' && operator !== 'remove')
        throw new InvocationError("Need an operator: 'add' or 'remove' to modify attributes.");
      if (attributes === null) throw new InvocationError('Need attributes: [aAcCdDeijPsStTu]');
      const options = [...(flags ? [`-${flags}`] : []), ...(version ? ['-v', version] : [])];
      const complaint = runChattr([(operator === 'add' ? '+' : '-') + attributes, ...options, '--', ...files.map(str)]);
      if (complaint) context.log.error(complaint);
      return !complaint;
    },
  }),
];
