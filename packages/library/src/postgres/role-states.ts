import { param, succeeded } from '@brine/plugin';
import { Dict, dict } from '@brine/values';
import type { Step } from '../file/define.ts';
import { type Action, planAction, planRemoval, psqlState, stateParams } from './define.ts';
import { isStoredPassword } from './passwords.ts';
import { type Psql, unset } from './psql.ts';
import {
  ATTRIBUTE_NAMES,
  ATTRIBUTES,
  createRole,
  dropRole,
  groupsOf,
  type RoleKind,
  type RoleSettings,
  roleExists,
  roleParams,
  roleRows,
  updateRole,
} from './roles.ts';
import { literal, type Row } from './sql.ts';

interface WantedRole extends RoleSettings {
  readonly name: string;
  readonly password: string | null;
  readonly default_password?: string | null;
  readonly refresh_password: boolean;
}

const TITLES = { user: 'User', group: 'Group' } as const;

/** The server reads the date, since it takes many forms. */
function expiresAt(psql: Psql, role: Row, when: string): boolean {
  const [row] = psql.rows(`SELECT ${literal(when)}::timestamptz::timestamp(0) AS expiry`);
  return row?.expiry === (role.expiry || 'infinity');
}

function driftOf(psql: Psql, role: Row, wanted: WantedRole): Dict {
  const { name, password, valid_until, encrypted = 'md5' } = wanted;
  const drift = new Dict();
  for (const key of ATTRIBUTE_NAMES) {
    const value = wanted[key];
    if (value === (role[ATTRIBUTES[key].column] !== 't')) drift.set(key, value);
  }
  if (password && (wanted.refresh_password || !isStoredPassword(name, password, encrypted, role.hash ?? ''))) {
    drift.set('password', true);
  }
  if (valid_until && !expiresAt(psql, role, valid_until)) drift.set('valid_until', valid_until);
  const missing = wanted.groups?.filter((group) => !groupsOf(role).includes(group));
  return missing?.length ? drift.set('groups', missing) : drift;
}

function planRole(psql: Psql, kind: RoleKind, wanted: WantedRole): Step {
  const { name, password } = wanted;
  const wording = (verb: string): Pick<Action, 'planned' | 'done' | 'failure'> => ({
    planned: `${TITLES[kind]} ${name} is set to be ${verb}d`,
    done: `The ${kind} ${name} has been ${verb}d`,
    failure: `Failed to ${verb} ${kind} ${name}`,
  });
  const [role] = roleRows(psql, password !== null && !wanted.refresh_password, name);
  if (!role) {
    const run = (): boolean =>
      createRole(psql, kind, name, { ...wanted, rolepassword: password ?? wanted.default_password });
    return planAction(psql, { ...wording('create'), change: [name, 'Present'], run });
  }
  const drift = driftOf(psql, role, wanted);
  if (drift.size === 0) return succeeded(`${TITLES[kind]} ${name} is already present`);
  const run = (): boolean =>
    updateRole(psql, name, role, { ...wanted, rolepassword: drift.has('password') ? password : null });
  return {
    ...planAction(psql, { ...wording('update'), change: [name, drift], run }),
    changes: dict().set(name, drift),
  };
}

const name = param.text();
const refresh_password = param.flag(false);
const { createdb, createroles, encrypted, superuser, replication, inherit, login, valid_until, groups } = roleParams;
const first = { name, createdb, createroles, encrypted, superuser };

export const roleStates = [
  psqlState({
    name: 'postgres_user.present',
    doc: 'Keeps a role that may log in. `default_password` applies only when it is created, and `refresh_password` sets the password on every run.',
    params: {
      ...first,
      replication,
      inherit,
      login,
      password: unset,
      default_password: unset,
      refresh_password,
      valid_until,
      groups,
      ...stateParams,
    },
    plan: (psql, args) => planRole(psql, 'user', args),
  }),
  psqlState({
    name: 'postgres_group.present',
    doc: 'Keeps a role that may not log in, unless `login` says so.',
    params: { ...first, inherit, login, replication, password: unset, refresh_password, groups, ...stateParams },
    plan: (psql, args) => planRole(psql, 'group', args),
  }),
  ...Object.entries(TITLES).map(([kind, title]) =>
    psqlState({
      name: `postgres_${kind}.absent`,
      doc: 'Drops a role.',
      params: { name, ...stateParams },
      plan: (psql, args) =>
        planRemoval(psql, title, args.name, roleExists(psql, args.name), () => dropRole(psql, args.name)),
    }),
  ),
];
