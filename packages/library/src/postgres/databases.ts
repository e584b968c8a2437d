import { type Args, failed, param, succeeded } from '@brine/plugin';
import { type Dict, dictAt, textAt } from '@brine/values';
import type { Step } from '../file/define.ts';
import { planAction, planRemoval, psqlFunction, psqlState, stateParams } from './define.ts';
import { connectionParams, type Psql, serverParams, unset } from './psql.ts';
import { clause, identifier, literal } from './sql.ts';

const name = param.text();
const placeParams = { tablespace: unset, encoding: unset, lc_collate: unset, lc_ctype: unset, owner: unset };
const wantedParams = { name, ...placeParams, owner_recurse: param.flag(false), template: unset };
type Wanted = Args<typeof wantedParams>;

function listDatabases(psql: Psql): Dict {
  const query = `
    SELECT datname, pg_get_userbyid(datdba) AS "Owner", pg_encoding_to_char(encoding) AS "Encoding",
      datcollate AS "Collate", datctype AS "Ctype", datacl AS "Access privileges", spcname AS "Tablespace"
    FROM pg_catalog.pg_database JOIN pg_catalog.pg_tablespace t ON t.oid = dattablespace`;
  return psql.index(query, 'datname');
}

function create(psql: Psql, wanted: Omit<Wanted, 'owner_recurse'>): boolean {
  const options = [
    clause('TABLESPACE', identifier, wanted.tablespace),
    clause('OWNER', identifier, wanted.owner),
    clause('TEMPLATE', identifier, wanted.template),
    clause('ENCODING', literal, wanted.encoding),
    clause('LC_COLLATE', literal, wanted.lc_collate),
    clause('LC_CTYPE', literal, wanted.lc_ctype),
  ];
  return psql.execute([`CREATE DATABASE ${identifier(wanted.name)}${options.join('')}`]);
}

const OWN_SCHEMAS = "(SELECT oid FROM pg_catalog.pg_namespace WHERE nspname !~ '^(pg_|information_schema$)')";

/** The server quotes each name. A sequence that belongs to a column follows its table. */
const OWNED_OBJECTS = `
  SELECT 'SCHEMA ' || oid::regnamespace AS object FROM ${OWN_SCHEMAS} schemas
  UNION ALL SELECT 'TABLE ' || oid::regclass FROM pg_catalog.pg_class c
    WHERE relnamespace IN ${OWN_SCHEMAS} AND (relkind IN ('r', 'p', 'v', 'm', 'f') OR relkind = 'S' AND NOT EXISTS (
      SELECT FROM pg_catalog.pg_depend WHERE classid = c.tableoid AND objid = c.oid AND deptype IN ('a', 'i')))
  UNION ALL SELECT 'ROUTINE ' || oid::regprocedure FROM pg_catalog.pg_proc WHERE pronamespace IN ${OWN_SCHEMAS}`;

function giveAway(psql: Psql, database: string, owner: string): boolean {
  const objects = [`DATABASE ${identifier(database)}`, ...psql.rows(OWNED_OBJECTS, database).map((row) => row.object)];
  const statements = objects.map((object) => `ALTER ${object} OWNER TO ${identifier(owner)}`);
  return !psql.hasFailed && psql.transact(statements, database);
}

function alter(psql: Psql, wanted: Pick<Wanted, 'name' | 'tablespace' | 'owner' | 'owner_recurse'>): boolean {
  const { name, owner, tablespace } = wanted;
  if (owner && wanted.owner_recurse && !giveAway(psql, name, owner)) return false;
  const changes = [clause('OWNER TO', identifier, owner), clause('SET TABLESPACE', identifier, tablespace)];
  return psql.execute(changes.filter(Boolean).map((change) => `ALTER DATABASE ${identifier(name)}${change}`));
}

function drop(psql: Psql, name: string): boolean {
  return psql.execute([
    `REVOKE CONNECT ON DATABASE ${identifier(name)} FROM PUBLIC`,
    `SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = ${literal(name)} AND pid <> pg_backend_pid()`,
    `DROP DATABASE ${identifier(name)}`,
  ]);
}

/** `UTF-8`, `utf8` and `UTF8` are one encoding to the server. */
const plainEncoding = (encoding = ''): string => encoding.toLowerCase().replace(/[^a-z\d]/g, '');

function planDatabase(psql: Psql, wanted: Wanted): Step {
  const { name, encoding } = wanted;
  const current = dictAt(listDatabases(psql), name);
  if (!current) {
    return planAction(psql, {
      planned: `Database ${name} is set to be created`,
      done: `The database ${name} has been created`,
      failure: `Failed to create database ${name}`,
      change: [name, 'Present'],
      run: () => create(psql, wanted),
    });
  }
  const differs = (column: string, value: string | null): boolean => value !== null && current.get(column) !== value;
  const isRecoded = encoding !== null && plainEncoding(encoding) !== plainEncoding(textAt(current, 'Encoding'));
  if (isRecoded || differs('Collate', wanted.lc_collate) || differs('Ctype', wanted.lc_ctype)) {
    return failed(`Database ${name} has wrong parameters which couldn't be changed on fly.`);
  }
  const tablespace = differs('Tablespace', wanted.tablespace) ? wanted.tablespace : null;
  if (!tablespace && !differs('Owner', wanted.owner)) return succeeded(`Database ${name} is already present`);
  return planAction(psql, {
    planned: `Database ${name} exists, but parameters need to be changed`,
    done: `Parameters for database ${name} have been changed`,
    failure: `Failed to change parameters for database ${name}`,
    change: [name, 'Parameters changed'],
    run: () => alter(psql, { ...wanted, tablespace }),
  });
}

export const databaseStates = [
  psqlState({
    name: 'postgres_database.present',
    doc: 'Keeps a database. Only its owner and tablespace can change later; with `owner_recurse` a new owner gets its content too.',
    params: { ...wantedParams, ...stateParams },
    plan: planDatabase,
  }),
  psqlState({
    name: 'postgres_database.absent',
    doc: 'Drops a database, after ending its sessions.',
    params: { name, ...stateParams },
    plan: (psql, args) =>
      planRemoval(psql, 'Database', args.name, listDatabases(psql).has(args.name), () => drop(psql, args.name)),
  }),
];

export const databaseFunctions = [
  psqlFunction({
    name: 'postgres.db_list',
    doc: 'Every database, with its owner, encoding, locale, privileges and tablespace.',
    params: connectionParams,
    run: listDatabases,
  }),
  psqlFunction({
    name: 'postgres.db_exists',
    doc: 'Whether a database exists.',
    params: { name, ...connectionParams },
    run: (psql, args) => listDatabases(psql).has(args.name),
  }),
  psqlFunction({
    name: 'postgres.db_create',
    doc: 'Creates a database.',
    params: { name, ...serverParams, ...placeParams, template: unset, runas: unset },
    run: create,
  }),
  psqlFunction({
    name: 'postgres.db_alter',
    doc: "Changes a database's owner or tablespace.",
    params: { name, ...serverParams, tablespace: unset, owner: unset, owner_recurse: param.flag(false), runas: unset },
    run: alter,
  }),
  psqlFunction({
    name: 'postgres.db_remove',
    doc: 'Drops a database, after ending its sessions.',
    params: { name, ...connectionParams },
    run: (psql, args) => drop(psql, args.name),
  }),
  psqlFunction({
    name: 'postgres.owner_to',
    doc: 'Gives a database to a role, with its schemas, tables, views, sequences and routines.',
    params: { dbname: name, ownername: name, user: unset, host: unset, port: unset, password: unset, runas: unset },
    run: (psql, args) => giveAway(psql, args.dbname, args.ownername),
  }),
];
