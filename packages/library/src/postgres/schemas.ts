import { isPlan, param, type StateContext, succeeded } from '@brine/plugin';
import type { Dict } from '@brine/values';
import { mapOutcome, type Step } from '../file/define.ts';
import { connectionOf, loginParams, planAction, psqlFunction, psqlState } from './define.ts';
import { type Psql, unset } from './psql.ts';
import { clause, identifier } from './sql.ts';

const login = { user: unset, ...loginParams };
const schemaParams = { dbname: param.text(), name: param.text(), ...login };
const ownedParams = { dbname: param.text(), name: param.text(), owner: unset, ...login };

function listSchemas(psql: Psql): Dict {
  const query = 'SELECT nspname, pg_get_userbyid(nspowner) AS owner, nspacl AS acl FROM pg_catalog.pg_namespace';
  return psql.index(query, 'nspname');
}

function create(psql: Psql, { name, owner }: { name: string; owner: string | null }): boolean {
  return psql.execute([`CREATE SCHEMA ${identifier(name)}${clause('AUTHORIZATION', identifier, owner)}`]);
}

const drop = (psql: Psql, name: string): boolean => psql.execute([`DROP SCHEMA ${identifier(name)}`]);

/** Salt's results for these states name the database, in a dry run too. */
function naming(context: StateContext, dbname: string, step: Step): Step {
  const shown = context.test && isPlan(step) ? { result: null, comment: step.comment, foresee: step.foresee } : step;
  return mapOutcome(shown, (outcome) => ({ ...outcome, extra: { dbname } }));
}

export const schemaStates = [
  psqlState({
    name: 'postgres_schema.present',
    doc: 'Keeps a schema in a database. `owner` applies only when it is created.',
    params: ownedParams,
    plan(psql, { dbname, name, owner }, context) {
      const step = listSchemas(psql).has(name)
        ? succeeded(`Schema ${name} already exists in database ${dbname}`)
        : planAction(psql, {
            planned: `Schema ${name} is set to be created in database ${dbname}.`,
            done: `Schema ${name} has been created in database ${dbname}`,
            failure: `Failed to create schema ${name} in database ${dbname}`,
            change: [name, 'Present'],
            run: () => create(psql, { name, owner }),
          });
      return naming(context, dbname, step);
    },
  }),
  psqlState({
    name: 'postgres_schema.absent',
    doc: 'Drops a schema, which must be empty.',
    params: schemaParams,
    plan(psql, { dbname, name }, context) {
      const step =
        listSchemas(psql).has(name) || psql.isInDoubt
          ? planAction(psql, {
              planned: `Schema ${name} is set to be removed from database ${dbname}`,
              done: `Schema ${name} has been removed from database ${dbname}`,
              failure: `Schema ${name} failed to be removed`,
              change: [name, 'Absent'],
              run: () => drop(psql, name),
            })
          : succeeded(`Schema ${name} is not present in database ${dbname}, so it cannot be removed`);
      return naming(context, dbname, step);
    },
  }),
];

export const schemaFunctions = [
  psqlFunction({
    name: 'postgres.schema_list',
    doc: 'The schemas of a database, with their owners and privileges.',
    params: { dbname: param.text(), ...login },
    connection: connectionOf,
    run: listSchemas,
  }),
  psqlFunction({
    name: 'postgres.schema_get',
    doc: "A schema's owner and privileges, or None.",
    params: schemaParams,
    connection: connectionOf,
    run: (psql, args) => listSchemas(psql).get(args.name) ?? null,
  }),
  psqlFunction({
    name: 'postgres.schema_exists',
    doc: 'Whether a schema exists.',
    params: schemaParams,
    connection: connectionOf,
    run: (psql, args) => listSchemas(psql).has(args.name),
  }),
  psqlFunction({
    name: 'postgres.schema_create',
    doc: 'Creates a schema.',
    params: ownedParams,
    connection: connectionOf,
    run: create,
  }),
  psqlFunction({
    name: 'postgres.schema_remove',
    doc: 'Drops a schema, which must be empty.',
    params: schemaParams,
    connection: connectionOf,
    run: (psql, args) => drop(psql, args.name),
  }),
];
