import { findGroup } from '@brine/host';
import {
  type Args,
  defineState,
  type Foresight,
  failed,
  type Outcome,
  param,
  reporting,
  succeeded,
} from '@brine/plugin';
import { Dict, dict, PySet } from '@brine/values';
import { type GroupInfo, groupInfo } from './database.ts';
import { addGroup, addMember, deleteGroup, removeMember, setGroupId, setMembers } from './group.ts';
import { nameList, optionalInteger } from './params.ts';
import { AccountTools, listChanges } from './tools.ts';

const params = {
  name: param.text(),
  gid: optionalInteger(null),
  system: param.flag(false),
  addusers: nameList(null),
  delusers: nameList(null),
  members: nameList(null),
  non_unique: param.flag(false),
  local: param.flag(false),
};

type WantedGroup = Args<typeof params>;
type Drift = { gid?: number; members?: string[]; addusers?: string[]; delusers?: string[] };

function lookUp({ name, local }: { name: string; local: boolean }): GroupInfo | undefined {
  return groupInfo(name, local ? '/' : null);
}

function driftOf({ gid, members, addusers, delusers }: WantedGroup, group: GroupInfo): Drift {
  const isMember = (user: string): boolean => group.members.includes(user);
  const unlessEmpty = (users?: string[]): string[] | undefined => (users?.length ? users : undefined);
  const differs = members && !(members.every(isMember) && group.members.every((user) => members.includes(user)));
  return {
    gid: gid === null || gid === group.gid ? undefined : gid,
    members: differs ? unlessEmpty(members) : undefined,
    addusers: unlessEmpty(addusers?.filter((user) => !isMember(user))),
    delusers: unlessEmpty(members?.length === 0 ? [...group.members] : delusers?.filter(isMember)),
  };
}

/** Gives what still differs afterwards. */
function converge(tools: AccountTools, wanted: WantedGroup, drift: Drift): Dict {
  const { name } = wanted;
  if (drift.gid !== undefined) setGroupId(tools, name, drift.gid, wanted.non_unique);
  if (drift.members) setMembers(tools, name, drift.members);
  for (const user of drift.addusers ?? []) addMember(tools, name, user);
  for (const user of drift.delusers ?? []) removeMember(tools, name, user);
  const group = lookUp(wanted);
  return dict(group && driftOf(wanted, group));
}

function clashOf({ name, gid, non_unique }: WantedGroup): string | undefined {
  const holder = gid === null || non_unique ? undefined : findGroup(gid);
  return holder && `Group ${name} is not present but gid ${gid} is already taken by group ${holder.name}`;
}

function foreseeCreation(wanted: WantedGroup): Foresight {
  const { name, gid } = wanted;
  const members = wanted.members ?? wanted.addusers ?? [];
  return { changes: gid === null ? undefined : { name, passwd: 'x', gid, members }, failure: clashOf(wanted) };
}

function create(tools: AccountTools, wanted: WantedGroup): Outcome {
  const { name } = wanted;
  const clash = clashOf(wanted);
  if (clash) return failed(clash);
  const group = addGroup(tools, wanted) && lookUp(wanted);
  if (!group) return failed(tools.explain(`Failed to create new group ${name}`));
  const left = converge(tools, wanted, driftOf(wanted, group));
  if (left.size === 0) return succeeded(`New group ${name} created`, lookUp(wanted));
  const comment = `Group ${name} has been created but, some changes could not be applied`;
  return failed(tools.explain(comment), { Failed: left });
}

export const groupPresent = defineState({
  name: 'group.present',
  doc: 'Keeps a group. `members` is the whole list; `addusers` and `delusers` leave other members alone.',
  params,
  plan(context, wanted) {
    const { name, members, addusers, delusers } = wanted;
    if (members && (addusers || delusers)) {
      return failed(
        'Error: Conflicting options "members" with "addusers" and/or "delusers" can not be used together. ',
      );
    }
    if (addusers?.some((user) => delusers?.includes(user))) {
      return failed('Error. Same user(s) can not be added and deleted simultaneously');
    }
    const tools = new AccountTools(context);
    const group = lookUp(wanted);
    if (!group)
      return {
        comment: `Group ${name} set to be added`,
        foresee: () => foreseeCreation(wanted),
        apply: () => create(tools, wanted),
      };
    const drift = driftOf(wanted, group);
    // Salt shows the members of a group that is to be emptied as a set.
    const lines = listChanges(
      dict(members && drift.delusers ? { ...drift, delusers: new PySet(drift.delusers) } : drift),
    );
    if (!lines) return succeeded(`Group ${name} is present and up to date`);
    const comment = `The following group attributes are set to be changed:\n${lines}`;
    return {
      comment,
      foresee: reporting({ Final: 'All changes applied successfully' }),
      apply() {
        const left = converge(tools, wanted, drift);
        if (left.size === 0) return succeeded(comment, { Final: 'All changes applied successfully' });
        return failed(tools.explain(`${comment}Some changes could not be applied`), { Failed: left });
      },
    };
  },
});

export const groupAbsent = defineState({
  name: 'group.absent',
  doc: 'Removes a group.',
  params: { name: param.text(), local: param.flag(false) },
  plan(context, { name, local }) {
    if (!lookUp({ name, local })) return succeeded('Group not present');
    return {
      comment: `Group ${name} is set for removal`,
      foresee: reporting(new Dict([[name, '']])),
      apply() {
        const tools = new AccountTools(context);
        if (!deleteGroup(tools, name, local)) return failed(tools.explain(`Failed to remove group ${name}`));
        return succeeded(`Removed group ${name}`, new Dict([[name, '']]));
      },
    };
  },
});
