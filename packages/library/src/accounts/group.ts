import { defineFunction, param } from '@brine/plugin';
import { allGroups, describeGroup, groupInfo } from './database.ts';
import { nameList, optionalInteger, root } from './params.ts';
import { AccountTools, option, switches } from './tools.ts';

interface NewGroup {
  readonly name: string;
  readonly gid: number | null;
  readonly system: boolean;
  readonly non_unique: boolean;
  readonly local: boolean;
}

export function addGroup(tools: AccountTools, { name, gid, system, non_unique, local }: NewGroup): boolean {
  const options = [...option('-g', gid), ...switches({ '-o': non_unique && gid !== null && !local, '-r': system })];
  return tools.run(local ? 'lgroupadd' : 'groupadd', options, name);
}

export function deleteGroup(tools: AccountTools, name: string, local: boolean): boolean {
  return tools.run(local ? 'lgroupdel' : 'groupdel', [], name);
}

export function setGroupId(tools: AccountTools, name: string, gid: number, nonUnique: boolean): boolean {
  if (groupInfo(name, tools.root)?.gid === gid) return true;
  return tools.run('groupmod', [...switches({ '-o': nonUnique }), ...option('-g', gid)], name);
}

export function addMember(tools: AccountTools, name: string, user: string): boolean {
  return tools.run('gpasswd', ['--add', user], name);
}

export function removeMember(tools: AccountTools, name: string, user: string): boolean {
  return !groupInfo(name, tools.root)?.members.includes(user) || tools.run('gpasswd', ['--delete', user], name);
}

export function setMembers(tools: AccountTools, name: string, users: readonly string[]): boolean {
  return tools.run('gpasswd', ['--members', users.join()], name);
}

const name = param.text();
const off = param.flag(false);

export const groupFunctions = [
  defineFunction({
    name: 'group.add',
    doc: "Creates a group. With `local`, libuser's tools do it, whatever the name service knows.",
    params: { name, gid: optionalInteger(null), system: off, root, non_unique: off, local: off },
    run: (context, args) => addGroup(new AccountTools(context, args.local ? null : args.root), args),
  }),
  defineFunction({
    name: 'group.delete',
    doc: 'Deletes a group.',
    params: { name, root, local: off },
    run: (context, args) =>
      deleteGroup(new AccountTools(context, args.local ? null : args.root), args.name, args.local),
  }),
  defineFunction({
    name: 'group.info',
    doc: "A group's id and members. Empty if there is no such group.",
    params: { name, root },
    run: (_, args) => groupInfo(args.name, args.root) ?? {},
  }),
  defineFunction({
    name: 'group.getent',
    doc: 'Every group, as `group.info` gives it. The list is always fresh.',
    params: { refresh: off, root },
    run: (_, args) => allGroups(args.root).map(describeGroup),
  }),
  defineFunction({
    name: 'group.chgid',
    doc: "Changes a group's id.",
    params: { name, gid: param.integer(), root, non_unique: off },
    run: (context, args) => setGroupId(new AccountTools(context, args.root), args.name, args.gid, args.non_unique),
  }),
  defineFunction({
    name: 'group.adduser',
    doc: 'Adds a user to a group.',
    params: { name, username: param.text(), root },
    run: (context, args) => addMember(new AccountTools(context, args.root), args.name, args.username),
  }),
  defineFunction({
    name: 'group.deluser',
    doc: 'Takes a user out of a group.',
    params: { name, username: param.text(), root },
    run: (context, args) => removeMember(new AccountTools(context, args.root), args.name, args.username),
  }),
  defineFunction({
    name: 'group.members',
    doc: "Replaces a group's members.",
    params: { name, members_list: nameList(), root },
    run: (context, args) => setMembers(new AccountTools(context, args.root), args.name, args.members_list),
  }),
];
