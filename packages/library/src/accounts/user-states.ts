import { findGroup } from '@brine/host';
import { defineState, failed, type Outcome, type Plan, param, succeeded } from '@brine/plugin';
import { Dict, dict, equals, type Fields, repr } from '@brine/values';
import { accessOf, makeDirectories } from '../file/access.ts';
import { attempt } from '../file/errors.ts';
import { unforeseeable } from '../state/unforeseeable.ts';
import { hashLike } from './crypt.ts';
import { allGroups, GECOS_FIELDS, shadowInfo, type UserInfo, userInfo } from './database.ts';
import { AGEING_KEYS, deletePassword, setAgeing, setLocked, setPassword } from './shadow.ts';
import { AccountTools, listChanges } from './tools.ts';
import { addUser, deleteUser, setField, setGecos, setGroups } from './user.ts';
import { type Drift, driftOf, presentParams, REDACTED, shadowDriftOf, type WantedUser } from './user-drift.ts';

function lookUp({ name, local }: { name: string; local: boolean }): UserInfo | undefined {
  return userInfo(name, local ? '/' : null);
}

export const userPresent = defineState({
  name: 'user.present',
  doc: 'Keeps a user with these properties. What is not given is left alone. `password` is a hash, unless `hash_password` is set.',
  params: presentParams,
  plan(context, args) {
    const withComma = [args.fullname, args.roomnumber, args.workphone, args.homephone].find((it) => it?.includes(','));
    if (withComma) return failed(`Unsupported char ',' in ${withComma}`);
    const wanted = resolve(args);
    const missing = args.groups?.filter((group) => !findGroup(group)).join() ?? '';
    const tools = new AccountTools(context);
    const user = lookUp(wanted);
    // In a dry run, an earlier state may be about to create the missing groups.
    const failure = missing ? `The following group(s) are not present: ${missing}` : undefined;
    const plan = (comment: string, apply: () => Outcome, changes?: () => Dict | undefined): Plan => ({
      comment,
      foresee: () => ({ changes: changes?.(), failure }),
      apply: failure ? () => failed(failure) : apply,
    });
    if (!user) {
      const pending = missing && ` (pending groups: ${missing})`;
      const { uid, gid, home, shell, groups } = args;
      const given = [...dict({ name: args.name, uid, gid, home, shell, groups })].filter(([, value]) => value !== null);
      return {
        ...plan(`User ${args.name} set to be added${pending}`, () => create(tools, wanted)),
        foresee: () => ({ ...unforeseeable('user.present'), changes: new Dict(given), failure }),
      };
    }
    const drift = driftOf(wanted, user, shadowInfo(args.name, null));
    const refusal = refuseIdChanges(wanted, user, drift);
    if (refusal) return refusal;
    const lines = listChanges(dict({ ...drift, 'groups (pending creation)': missing || undefined }));
    if (!lines) return succeeded(`User ${args.name} is present and up to date`);
    return plan(
      `The following user attributes are set to be changed:\n${lines}`,
      () => update(tools, wanted, user, drift),
      () => foreseeUpdate(user, drift),
    );
  },
});

function resolve(args: WantedUser): WantedUser {
  const existing = [...(args.groups ?? []), ...(args.optional_groups ?? [])].filter((group) => findGroup(group));
  const { password } = args;
  return {
    ...args,
    groups: args.groups === null && existing.length === 0 ? null : existing,
    password: password && args.hash_password ? hashLike(password, shadowInfo(args.name, null)?.passwd ?? '') : password,
  };
}

function refuseIdChanges(wanted: WantedUser, user: UserInfo, drift: Drift): Outcome | undefined {
  const reasons = (['uid', 'gid'] as const)
    .filter((id) => drift[id] !== undefined && !wanted[`allow_${id}_change`])
    .map(
      (id) =>
        `- Changing ${id} (${user[id]} -> ${drift[id]}) not permitted, set allow_${id}_change to True to force this ` +
        'change. Note that this will not change file ownership.',
    );
  if (reasons.length === 0) return undefined;
  return failed(`Encountered error checking for needed changes. Additional info follows:\n\n${reasons.join('\n')}`);
}

function create(tools: AccountTools, wanted: WantedUser): Outcome {
  const { name, password } = wanted;
  addUser(tools, wanted);
  const user = lookUp(wanted);
  if (!user) return failed(tools.explain(`Failed to create new user ${name}`));
  // A new account takes its password even when that is not enforced later.
  const first = { ...wanted, enforce_password: true };
  applyShadow(tools, first, shadowDriftOf(first, shadowInfo(name, null)));
  const changes = dict({ ...user, home: wanted.createhome ? user.home : '' });
  if (wanted.empty_password || password) changes.set('password', wanted.empty_password ? '' : REDACTED);
  for (const key of AGEING_KEYS) {
    if (wanted[key] || (key === 'date' && wanted.date === 0)) changes.set(key, wanted[key]);
  }
  return remainingFault(tools, first, changes) ?? succeeded(`New user ${name} created`, changes);
}

/** Undefined when the shadow file or the primary group changes, where the tools do more than they are told. */
function foreseeUpdate(user: UserInfo, { homeDoesNotExist: _, ...drift }: Drift): Dict | undefined {
  const plain = ['uid', 'home', 'shell', 'groups', ...GECOS_FIELDS];
  if (Object.keys(drift).some((key) => !plain.includes(key))) return undefined;
  // Groups that share an id count as one.
  const ids = new Set([user.gid, ...(drift.groups ?? []).map((group) => findGroup(group)?.gid)]);
  const groups =
    drift.groups &&
    allGroups('/')
      .filter(({ gid }) => ids.has(gid))
      .map(({ name }) => name)
      .sort();
  return differences(user, { ...user, ...drift, groups: groups ?? user.groups });
}

function update(tools: AccountTools, wanted: WantedUser, before: UserInfo, drift: Drift): Outcome {
  const { name } = wanted;
  const shadowBefore = shadowInfo(name, null);
  applyShadow(tools, wanted, drift);
  if (drift.home !== undefined) setField(tools, name, 'home', drift.home, wanted.persist_home);
  for (const field of ['uid', 'gid', 'shell'] as const) {
    if (drift[field] !== undefined) setField(tools, name, field, drift[field]);
  }
  for (const field of GECOS_FIELDS) {
    if (drift[field] !== undefined) setGecos(tools, name, field, drift[field]);
  }
  if (drift.groups) setGroups(tools, name, drift.groups, !wanted.remove_groups);
  const after = lookUp(wanted) ?? before;
  if (drift.homeDoesNotExist === after.home) {
    const access = accessOf({ user: after.uid, group: after.gid, mode: '0755' });
    attempt(`Cannot create the home of ${name}`, () => makeDirectories(after.home, access));
  }
  const shadowChanges = differences(shadowBefore, shadowInfo(name, null));
  if (shadowChanges.has('passwd')) shadowChanges.set('passwd', REDACTED);
  const changes = differences(before, after).update(shadowChanges);
  const comment = changes.size > 0 ? `Updated user ${name}` : `User ${name} is present and up to date`;
  return remainingFault(tools, wanted, changes) ?? succeeded(comment, changes);
}

function applyShadow(tools: AccountTools, wanted: WantedUser, drift: Drift): void {
  const { name, password, password_lock } = wanted;
  if (drift.passwd && password) setPassword(tools, name, password);
  if (drift.empty_password) deletePassword(tools, name);
  // A new password undoes a lock and moves the date, so these go by what is there now.
  if (password_lock !== null) setLocked(tools, name, password_lock);
  const remaining = shadowDriftOf(wanted, shadowInfo(name, null));
  for (const key of AGEING_KEYS) {
    if (remaining[key] !== undefined) setAgeing(tools, name, key, String(remaining[key]));
  }
}

function remainingFault(tools: AccountTools, wanted: WantedUser, changes: Dict): Outcome | undefined {
  const user = lookUp(wanted);
  const left = dict(user && driftOf(wanted, user, shadowInfo(wanted.name, null)));
  if (left.size === 0) return undefined;
  return failed(tools.explain(`These values could not be changed: ${repr(left)}`), changes);
}

function differences(before: Fields | undefined, after: Fields | undefined): Dict {
  const old = dict(before);
  return new Dict([...dict(after)].filter(([key, value]) => !equals(old.get(key) ?? null, value)));
}

export const userAbsent = defineState({
  name: 'user.absent',
  doc: 'Removes a user. `purge` takes the home folder too, and `force` goes ahead while the user is logged in.',
  params: { name: param.text(), purge: param.flag(false), force: param.flag(false), local: param.flag(false) },
  plan(context, { name, purge, force, local }) {
    const user = lookUp({ name, local });
    if (!user) return succeeded(`User ${name} is not present`);
    return {
      comment: `User ${name} set for removal`,
      // Whether a group of the user's own name goes too is up to the tool.
      foresee: () => (findGroup(name) ? {} : { changes: new Dict([[name, 'removed']]) }),
      apply() {
        const tools = new AccountTools(context);
        if (!deleteUser(tools, name, { remove: purge, force, local })) {
          return failed(tools.explain(`Failed to remove user ${name}`));
        }
        const gone = user.groups.filter((group) => !findGroup(group)).map((group) => `${group} group`);
        return succeeded(`Removed user ${name}`, new Dict([...gone, name].map((key) => [key, 'removed'])));
      },
    };
  },
});
