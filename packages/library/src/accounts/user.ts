import { findGroup, readTextIfExists } from '@brine/host';
import { type Args, CommandError, defineFunction, type Param, param } from '@brine/plugin';
import { compareText, str, type Value } from '@brine/values';
import { allUsers, describeUser, GECOS_FIELDS, type GecosField, type UserInfo, userInfo } from './database.ts';
import { nameList, nameOrId, optionalInteger, optionalText, root } from './params.ts';
import { AccountTools, option, switches } from './tools.ts';

const name = param.text();

const addParams = {
  name,
  uid: optionalInteger(null),
  gid: nameOrId(null),
  groups: nameList(null),
  home: optionalText(null),
  shell: optionalText(null),
  unique: param.flag(true),
  system: param.flag(false),
  fullname: param.text(''),
  roomnumber: param.text(''),
  workphone: param.text(''),
  homephone: param.text(''),
  other: param.text(''),
  createhome: param.flag(true),
  /** Only BSD has login classes. */
  loginclass: param.value(null),
  nologinit: param.flag(false),
  root,
  usergroup: param.flag(null),
  local: param.flag(false),
};

export type Gecos = { readonly [K in GecosField]: string | null };
type NewUser = Omit<Args<typeof addParams>, GecosField | 'root'> & Gecos;

export function formatGecos(gecos: Gecos): string {
  return GECOS_FIELDS.map((field) => gecos[field] ?? '')
    .join(',')
    .replace(/,+$/, '');
}

export function addUser(tools: AccountTools, user: NewUser): boolean {
  const { local, usergroup, createhome } = user;
  const gid = user.gid ?? (!usergroup && joinsOwnGroup(user) ? user.name : null);
  const options = [
    ...option('-s', user.shell),
    ...option('-u', user.uid),
    ...option('-g', gid),
    ...option('-d', user.home),
    ...option('-c', formatGecos(user) || null),
    ...switches({
      '-U': usergroup === true && gid === null && !local,
      [local ? '-n' : '-N']: usergroup === false,
      '-m': createhome && !local,
      '-M': !createhome,
      '-l': user.nologinit,
      '-o': !user.unique && user.uid !== null,
      '-r': user.system,
    }),
  ];
  if (!tools.run(local ? 'luseradd' : 'useradd', options, user.name)) return false;
  return !user.groups?.length || setGroups(tools, user.name, user.groups, false);
}

/** `useradd` would fail to create a group of the user's name that is already there. */
function joinsOwnGroup({ name, groups }: NewUser): boolean {
  return Boolean(groups?.includes(name)) && /^USERGROUPS_ENAB\s+yes/m.test(readTextIfExists('/etc/login.defs') ?? '');
}

function requireUser(tools: AccountTools, name: string): UserInfo {
  const user = userInfo(name, tools.root);
  if (!user) throw new CommandError(`User '${name}' does not exist`);
  return user;
}

export function setGroups(tools: AccountTools, name: string, groups: readonly string[], append: boolean): boolean {
  if (userInfo(name, tools.root)?.groups.join() === groups.toSorted(compareText).join()) return true;
  const result = tools.attempt('usermod', [...switches({ '-a': append }), '-G', groups.join(), '--', name]);
  // usermod will not touch a user who comes from a directory, but gpasswd will.
  if (result.status === 0 || !result.stderr.includes('not found in')) return tools.judge('usermod', result);
  return groups.map((group) => tools.run('gpasswd', ['-a', name], group)).every(Boolean);
}

const USERMOD_FLAGS = { uid: '-u', gid: '-g', shell: '-s', home: '-d', name: '-l' } as const;

export function setField(
  tools: AccountTools,
  name: string,
  field: keyof typeof USERMOD_FLAGS,
  value: string | number | null,
  moveHome = false,
): boolean {
  if (requireUser(tools, name)[field] === value) return true;
  return tools.run('usermod', [...switches({ '-m': moveHome }), USERMOD_FLAGS[field], String(value ?? '')], name);
}

export function setGecos(tools: AccountTools, name: string, field: GecosField, value: string): boolean {
  if (field !== 'other' && value.includes(',')) return tools.refuse(`Unsupported char ',' in ${value}`);
  const user = requireUser(tools, name);
  return user[field] === value || tools.run('usermod', ['-c', formatGecos({ ...user, [field]: value })], name);
}

const CANNOT_REMOVE_FILES = 12;

export function deleteUser(
  tools: AccountTools,
  name: string,
  how: { remove: boolean; force: boolean; local: boolean },
) {
  const program = how.local ? 'luserdel' : 'userdel';
  const result = tools.attempt(program, [...switches({ '-r': how.remove, '-f': how.force && !how.local }), '--', name]);
  // Debian's userdel counts a mail spool that never existed as a failure.
  const lacksSpool =
    result.status === CANNOT_REMOVE_FILES && /^[^\n]*var\/(spool\/)?mail[^\n]*\n?$/.test(result.stderr);
  return lacksSpool || tools.judge(program, result);
}

type PlainField = 'uid' | 'gid' | 'shell';

function fieldSetter(field: PlainField, meaning: string, value: Param<string | number | null>) {
  return defineFunction({
    name: `user.ch${field}`,
    doc: `Changes a user's ${meaning}.`,
    params: { name, ...({ [field]: value } as Record<PlainField, typeof value>), root },
    run: (context, args) => setField(new AccountTools(context, args.root), args.name, field, args[field]),
  });
}

export const userFunctions = [
  defineFunction({
    name: 'user.add',
    doc: "Creates a user. With `local`, libuser's tools do it, whatever the name service knows.",
    params: addParams,
    run: (context, args) => addUser(new AccountTools(context, args.local ? null : args.root), args),
  }),
  defineFunction({
    name: 'user.delete',
    doc: 'Deletes a user. `remove` takes the home folder too, and `force` goes ahead while the user is logged in.',
    params: { name, remove: param.flag(false), force: param.flag(false), root, local: param.flag(false) },
    run: (context, args) => deleteUser(new AccountTools(context, args.local ? null : args.root), args.name, args),
  }),
  defineFunction({
    name: 'user.info',
    doc: "A user's account and groups. Empty if there is no such user.",
    params: { name, root },
    run: (_, args) => userInfo(args.name, args.root) ?? {},
  }),
  defineFunction({
    name: 'user.getent',
    doc: 'Every account, as `user.info` gives it. The list is always fresh.',
    params: { refresh: param.flag(false), root },
    run: (_, args) => allUsers(args.root).map((user) => describeUser(user, args.root)),
  }),
  defineFunction({
    name: 'user.list_users',
    doc: 'The name of every user, sorted.',
    params: { root },
    run: (_, args) =>
      allUsers(args.root)
        .map((user) => user.name)
        .sort(compareText),
  }),
  defineFunction({
    name: 'user.list_groups',
    doc: "The names of a user's groups, sorted.",
    params: { name },
    run: (_, args) => userInfo(args.name, null)?.groups ?? [],
  }),
  defineFunction({
    name: 'user.primary_group',
    doc: "The name of a user's primary group.",
    params: { name },
    run(context, args) {
      const { gid } = requireUser(new AccountTools(context), args.name);
      return findGroup(gid)?.name ?? String(gid);
    },
  }),
  defineFunction({
    name: 'user.rename',
    doc: "Changes a user's login name.",
    params: { name, new_name: param.text(), root },
    run(context, args) {
      if (userInfo(args.new_name, args.root)) throw new CommandError(`User '${args.new_name}' already exists`);
      return setField(new AccountTools(context, args.root), args.name, 'name', args.new_name);
    },
  }),
  fieldSetter('uid', 'id', param.integer()),
  fieldSetter('gid', 'primary group', nameOrId()),
  fieldSetter('shell', 'shell', param.text()),
  defineFunction({
    name: 'user.chhome',
    doc: "Changes a user's home folder. `persist` moves its content there.",
    params: { name, home: param.text(), persist: param.flag(false), root },
    run: (context, args) => setField(new AccountTools(context, args.root), args.name, 'home', args.home, args.persist),
  }),
  defineFunction({
    name: 'user.chgroups',
    doc: "Replaces a user's supplementary groups, or with `append` adds to them.",
    params: { name, groups: nameList(), append: param.flag(false), root },
    run: (context, args) => setGroups(new AccountTools(context, args.root), args.name, args.groups, args.append),
  }),
  ...GECOS_FIELDS.map((field) =>
    defineFunction({
      name: `user.ch${field}`,
      doc: `Changes the \`${field}\` part of a user's comment field.`,
      params: { name, ...({ [field]: param.value() } as Record<GecosField, Param<Value>>), root },
      run: (context, args) => setGecos(new AccountTools(context, args.root), args.name, field, str(args[field] ?? '')),
    }),
  ),
];
