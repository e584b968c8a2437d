import { type Args, param } from '@brine/plugin';
import { DateTime, Dict, dict, str } from '@brine/values';
import { nameList, optionalInteger } from '../accounts/params.ts';
import { psqlFunction } from './define.ts';
import { encryptionParam, encryptPassword } from './passwords.ts';
import { connectionParams, type Psql, serverParams, unset } from './psql.ts';
import { clause, identifier, literal, type Row } from './sql.ts';

/** Each attribute by its argument, in the order of a state's changes: its SQL keyword and its column of `pg_roles`. */
export const ATTRIBUTES = {
  createdb: { keyword: 'CREATEDB', column: 'rolcreatedb' },
  inherit: { keyword: 'INHERIT', column: 'rolinherit' },
  login: { keyword: 'LOGIN', column: 'rolcanlogin' },
  createroles: { keyword: 'CREATEROLE', column: 'rolcreaterole' },
  replication: { keyword: 'REPLICATION', column: 'rolreplication' },
  superuser: { keyword: 'SUPERUSER', column: 'rolsuper' },
} as const;

export type Attribute = keyof typeof ATTRIBUTES;
export const ATTRIBUTE_NAMES = Object.keys(ATTRIBUTES) as Attribute[];
export type RoleKind = 'user' | 'group';

const flag = param.flag(null);

export const roleParams = {
  createdb: flag,
  createroles: flag,
  inherit: flag,
  login: flag,
  connlimit: optionalInteger(null),
  encrypted: encryptionParam,
  superuser: flag,
  replication: flag,
  /** False takes the password away. */
  rolepassword: param.value(null),
  valid_until: unset,
  groups: nameList(null),
};

export type RoleSettings = Partial<Args<typeof roleParams>>;

/** Only a superuser may read the hashes. */
export function roleRows(psql: Psql, withPassword: boolean, name?: string): Row[] {
  return psql.rows(`
    SELECT r.*, r.rolvaliduntil::timestamp(0) AS expiry,
      ${withPassword ? '(SELECT a.rolpassword FROM pg_catalog.pg_authid a WHERE a.oid = r.oid)' : 'NULL'} AS hash,
      array_to_json(ARRAY(SELECT pg_get_userbyid(roleid) FROM pg_catalog.pg_auth_members WHERE member = r.oid)) AS groups
    FROM pg_catalog.pg_roles r${clause('WHERE r.rolname =', literal, name ?? null)}`);
}

export const groupsOf = (role: Row): string[] => JSON.parse(role.groups ?? '[]');
export const roleExists = (psql: Psql, name: string): boolean => roleRows(psql, false, name).length > 0;

function describe(role: Row, withPassword: boolean): Dict {
  const parts = /^(\d{4})-(\d\d)-(\d\d) (\d\d):(\d\d):(\d\d)$/.exec(role.expiry ?? '');
  const [, year = 0, month = 0, day = 0, hour = 0, minute = 0, second = 0] = parts?.map(Number) ?? [];
  return dict({
    superuser: role.rolsuper === 't',
    'inherits privileges': role.rolinherit === 't',
    'can create roles': role.rolcreaterole === 't',
    'can create databases': role.rolcreatedb === 't',
    'can update system catalogs': null,
    'can login': role.rolcanlogin === 't',
    replication: role.rolreplication === 't',
    connections: role.rolconnlimit === '-1' ? null : Number(role.rolconnlimit),
    'expiry time': parts && DateTime.fromParts({ year, month, day, hour, minute, second }),
    'defaults variables': role.rolconfig,
    password: withPassword ? role.hash : undefined,
    groups: groupsOf(role),
  });
}

function optionsFor(name: string, settings: RoleSettings): string {
  const { connlimit = null, rolepassword = null, encrypted = 'md5' } = settings;
  const flags = ATTRIBUTE_NAMES.filter((key) => typeof settings[key] === 'boolean');
  const password = rolepassword ? encryptPassword(name, str(rolepassword), encrypted) : null;
  return [
    ...flags.map((key) => ` ${settings[key] ? '' : 'NO'}${ATTRIBUTES[key].keyword}`),
    connlimit === null ? '' : ` CONNECTION LIMIT ${connlimit}`,
    rolepassword === false ? ' PASSWORD NULL' : clause('PASSWORD', literal, password),
    clause('VALID UNTIL', literal, settings.valid_until ?? null),
  ].join('');
}

function grants(name: string, { groups }: RoleSettings): string[] {
  return (groups ?? []).map((group) => `GRANT ${identifier(group)} TO ${identifier(name)}`);
}

export function createRole(psql: Psql, kind: RoleKind, name: string, settings: RoleSettings): boolean {
  const options = optionsFor(name, { ...settings, login: settings.login ?? kind === 'user' });
  return psql.transact([`CREATE ROLE ${identifier(name)}${options}`, ...grants(name, settings)]);
}

/** Names only the attributes that differ, since merely naming some takes a superuser. */
export function updateRole(psql: Psql, name: string, role: Row, settings: RoleSettings): boolean {
  const settled = ATTRIBUTE_NAMES.filter((key) => settings[key] === (role[ATTRIBUTES[key].column] === 't'));
  const options = optionsFor(name, { ...settings, ...Object.fromEntries(settled.map((key) => [key, null])) });
  return psql.transact([...(options ? [`ALTER ROLE ${identifier(name)}${options}`] : []), ...grants(name, settings)]);
}

export function dropRole(psql: Psql, name: string): boolean {
  return psql.execute([`DROP ROLE ${identifier(name)}`]);
}

function update(psql: Psql, name: string, settings: RoleSettings): boolean {
  const [role] = roleRows(psql, false, name);
  return role !== undefined && updateRole(psql, name, role, settings);
}

/** Salt's four functions take the same settings in four orders. */
function inOrder<K extends keyof typeof roleParams>(...middle: K[]) {
  const { createdb, createroles, groups } = roleParams;
  const chosen = Object.fromEntries(middle.map((key) => [key, roleParams[key]])) as Pick<typeof roleParams, K>;
  return { ...serverParams, createdb, createroles, ...chosen, groups, runas: unset };
}

const name = param.text();
const USER_TAIL = ['replication', 'rolepassword', 'valid_until'] as const;
const GROUP_TAIL = ['superuser', 'replication', 'rolepassword'] as const;

export const roleFunctions = [
  psqlFunction({
    name: 'postgres.user_list',
    doc: 'Every role with its attributes. False if the server cannot be asked.',
    params: { ...connectionParams, return_password: param.flag(false) },
    run(psql, { return_password }) {
      const roles = roleRows(psql, return_password);
      return !psql.hasFailed && new Dict(roles.map((role) => [role.rolname ?? '', describe(role, return_password)]));
    },
  }),
  psqlFunction({
    name: 'postgres.role_get',
    doc: "A role's attributes, or None.",
    params: { name, ...connectionParams, return_password: param.flag(false) },
    run: (psql, args) =>
      roleRows(psql, args.return_password, args.name).map((role) => describe(role, args.return_password))[0] ?? null,
  }),
  psqlFunction({
    name: 'postgres.user_exists',
    doc: 'Whether a role exists.',
    params: { name, ...connectionParams },
    run: (psql, args) => roleExists(psql, args.name),
  }),
  psqlFunction({
    name: 'postgres.user_create',
    doc: 'Creates a role that may log in.',
    params: { username: name, ...inOrder('inherit', 'login', 'connlimit', 'encrypted', 'superuser', ...USER_TAIL) },
    run: (psql, args) => createRole(psql, 'user', args.username, args),
  }),
  psqlFunction({
    name: 'postgres.user_update',
    doc: 'Changes the given attributes of a role, and adds it to `groups`.',
    params: { username: name, ...inOrder('encrypted', 'superuser', 'inherit', 'login', 'connlimit', ...USER_TAIL) },
    run: (psql, args) => update(psql, args.username, args),
  }),
  psqlFunction({
    name: 'postgres.user_remove',
    doc: 'Drops a role.',
    params: { username: name, ...connectionParams },
    run: (psql, args) => dropRole(psql, args.username),
  }),
  psqlFunction({
    name: 'postgres.group_create',
    doc: 'Creates a role that may not log in.',
    params: { groupname: name, ...inOrder('encrypted', 'login', 'inherit', ...GROUP_TAIL) },
    run: (psql, args) => createRole(psql, 'group', args.groupname, args),
  }),
  psqlFunction({
    name: 'postgres.group_update',
    doc: 'As `postgres.user_update`.',
    params: { groupname: name, ...inOrder('encrypted', 'inherit', 'login', ...GROUP_TAIL) },
    run: (psql, args) => update(psql, args.groupname, args),
  }),
  psqlFunction({
    name: 'postgres.group_remove',
    doc: 'As `postgres.user_remove`.',
    params: { groupname: name, ...connectionParams },
    run: (psql, args) => dropRole(psql, args.groupname),
  }),
];
