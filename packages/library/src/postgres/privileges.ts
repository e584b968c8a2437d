import { type Args, InvocationError, param, succeeded } from '@brine/plugin';
import { Dict, dictAt } from '@brine/values';
import { nameList } from '../accounts/params.ts';
import { catalogOf, findObjects, membersOf, type SecuredObject } from './acl.ts';
import { planAction, psqlFunction, psqlState, stateParams } from './define.ts';
import { type Psql, unset } from './psql.ts';
import { identifier } from './sql.ts';

const name = param.text();
const prepend = param.text('public');
const subjectParams = { name, object_name: name, object_type: name, privileges: nameList([]) };
const grantParams = { ...subjectParams, grant_option: param.flag(false), prepend };
const revokeParams = { ...subjectParams, prepend };
const databaseFirst = { maintenance_db: unset, user: unset, host: unset, port: unset, password: unset, runas: unset };
const { maintenance_db, ...stateLogin } = stateParams;
const stateDatabaseFirst = { maintenance_db, ...stateLogin };

type Request = Args<typeof revokeParams> & { readonly grant_option?: boolean };

/** How a role stands towards the privileges in a request, and the ways to change that. */
interface Standing {
  readonly hasAll: boolean;
  readonly hasAny: boolean;
  grant(): boolean;
  revoke(): boolean;
}

function standingOf(psql: Psql, request: Request): Standing {
  const type = request.object_type.toLowerCase();
  return type === 'group' ? standingInGroup(psql, request) : standingOnObjects(psql, type, request);
}

function standingInGroup(psql: Psql, { name, object_name, privileges, grant_option }: Request): Standing {
  if (privileges.length > 0) throw new InvocationError('The privileges option should not be set for object_type group');
  const isAdmin = membersOf(psql, object_name).get(name);
  const [group, role] = [identifier(object_name), identifier(name)];
  return {
    hasAll: grant_option ? isAdmin === true : isAdmin !== undefined,
    hasAny: isAdmin !== undefined,
    grant: () => psql.execute([`GRANT ${group} TO ${role}${grant_option ? ' WITH ADMIN OPTION' : ''}`]),
    revoke: () => psql.execute([`REVOKE ${group} FROM ${role}`]),
  };
}

/** Privileges are keywords, which cannot be quoted, so only known ones pass. */
function keywordsFor(type: string, privileges: readonly string[]): string[] {
  const keywords = privileges.flatMap((each) => each.split(',')).map((each) => each.trim().toUpperCase());
  const known = ['ALL', ...catalogOf(type).privileges];
  if (keywords.length === 0 || !keywords.every((keyword) => known.includes(keyword))) {
    throw new InvocationError(`Invalid privilege(s): ${privileges.join()} provided for object ${type}`);
  }
  return keywords.includes('ALL') ? ['ALL'] : keywords;
}

function standingOnObjects(psql: Psql, type: string, request: Request): Standing {
  const { object_name, grant_option } = request;
  const keywords = keywordsFor(type, request.privileges);
  const role = request.name.toLowerCase() === 'public' ? 'public' : request.name;
  const objects = findObjects(psql, type, object_name, request.prepend);
  const asked = (object: SecuredObject): readonly string[] => (keywords[0] === 'ALL' ? object.all : keywords);
  const holds = (object: SecuredObject) => (privilege: string) =>
    object.grants.some((it) => it.role === role && it.privilege === privilege && (it.grantable || !grant_option));
  const isEmptySchema = object_name.toUpperCase() === 'ALL' && !psql.hasFailed;
  const change = (verb: string, rest: string): boolean => {
    if (objects.length === 0) return psql.refuse(`ERROR:  ${type} ${identifier(object_name)} was not found`);
    const references = objects.map((object) => object.reference).join(', ');
    return psql.execute([`${verb} ${keywords.join(', ')} ON ${type} ${references} ${rest}`]);
  };
  return {
    hasAll:
      (objects.length > 0 || isEmptySchema) &&
      objects.every((object) => object.owner === role || asked(object).every(holds(object))),
    hasAny: objects.some((object) => asked(object).some(holds(object))),
    grant: () => change('GRANT', `TO ${identifier(role)}${grant_option ? ' WITH GRANT OPTION' : ''}`),
    revoke: () => change('REVOKE', `FROM ${identifier(role)}`),
  };
}

function listPrivileges(psql: Psql, type: string, name: string, schema: string): Dict {
  if (type === 'group') return new Dict(membersOf(psql, name));
  const byRole = new Dict();
  const objects = findObjects(psql, type, name, schema).filter((object) => object.hasOwnList);
  for (const { role, privilege, grantable } of objects.flatMap((object) => object.grants)) {
    const held = dictAt(byRole, role) ?? new Dict();
    byRole.set(role, held.set(privilege, grantable || held.get(privilege) === true));
  }
  return byRole;
}

const shown = (request: Request): string => request.privileges.join() || request.object_name;

export const privilegeStates = [
  psqlState({
    name: 'postgres_privileges.present',
    doc: 'Keeps privileges granted to a role. `prepend` is the schema, and an `object_name` of ALL means each table, sequence or function in it.',
    params: { ...grantParams, ...stateDatabaseFirst },
    plan(psql, args) {
      const { hasAll, grant } = standingOf(psql, args);
      if (hasAll) return succeeded('The requested privilege(s) are already set');
      return planAction(psql, {
        planned: `The privilege(s): ${shown(args)} are set to be granted to ${args.name}`,
        done: `The privilege(s): ${shown(args)} have been granted to ${args.name}`,
        failure: `Failed to grant privilege(s): ${shown(args)} to ${args.name}`,
        change: [args.name, 'Present'],
        run: grant,
      });
    },
  }),
  psqlState({
    name: 'postgres_privileges.absent',
    doc: 'Revokes whichever of these privileges a role has.',
    params: { ...revokeParams, ...stateDatabaseFirst },
    plan(psql, args) {
      const { hasAny, revoke } = standingOf(psql, args);
      if (!hasAny && !psql.isInDoubt) return succeeded('The requested privilege(s) are not set so cannot be revoked');
      return planAction(psql, {
        planned: `The privilege(s): ${shown(args)} are set to be revoked from ${args.name}`,
        done: `The privilege(s): ${shown(args)} have been revoked from ${args.name}`,
        failure: `Failed to revoke privilege(s): ${shown(args)} from ${args.name}`,
        change: [args.name, 'Absent'],
        run: () => hasAny && revoke(),
      });
    },
  }),
];

export const privilegeFunctions = [
  psqlFunction({
    name: 'postgres.privileges_list',
    doc: 'The privileges on an object by role, each with whether it may be passed on. For a group, its members.',
    params: { name, object_type: name, prepend, ...databaseFirst },
    run: (psql, args) => listPrivileges(psql, args.object_type.toLowerCase(), args.name, args.prepend),
  }),
  psqlFunction({
    name: 'postgres.has_privileges',
    doc: 'Whether a role owns an object, or has been granted all of these privileges on it.',
    params: { ...grantParams, ...databaseFirst },
    run: (psql, args) => standingOf(psql, args).hasAll,
  }),
  psqlFunction({
    name: 'postgres.privileges_grant',
    doc: 'Grants privileges. False if that fails, or if the role already has them.',
    params: { ...grantParams, ...databaseFirst },
    run(psql, args) {
      const { hasAll, grant } = standingOf(psql, args);
      return !hasAll && grant();
    },
  }),
  psqlFunction({
    name: 'postgres.privileges_revoke',
    doc: 'Revokes privileges. False if that fails, or if the role has none of them.',
    params: { ...revokeParams, ...databaseFirst },
    run(psql, args) {
      const { hasAny, revoke } = standingOf(psql, args);
      return hasAny && revoke();
    },
  }),
];
