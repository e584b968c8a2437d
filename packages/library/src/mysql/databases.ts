import { type Args, failed, type Plan, param, reporting, succeeded } from '@brine/plugin';
import { Dict, dict } from '@brine/values';
import { optionalText } from '../accounts/params.ts';
import type { Step } from '../file/define.ts';
import { firstColumn, identifier, literal, type Mysql, type Row } from './client.ts';
import { mysqlFunction, mysqlState, orFail } from './define.ts';

const name = param.text();
const params = { name, character_set: optionalText(null), collate: optionalText(null) };
type Wanted = Args<typeof params>;

const SYSTEM_DATABASES = ['mysql', 'information_schema'];

function lookUp(server: Mysql, name: string): Row | undefined {
  return server.run(`
    SELECT DEFAULT_CHARACTER_SET_NAME AS character_set, DEFAULT_COLLATION_NAME AS \`collate\`
    FROM information_schema.SCHEMATA WHERE SCHEMA_NAME = ${literal(name)}`)[0];
}

function define(server: Mysql, verb: 'CREATE' | 'ALTER', { name, character_set, collate }: Wanted): true {
  const options = [
    character_set && `CHARACTER SET ${literal(character_set)}`,
    collate && `COLLATE ${literal(collate)}`,
  ];
  if (verb === 'CREATE' || character_set || collate)
    server.run(`${verb} DATABASE ${identifier(name)} ${options.join(' ')}`);
  return true;
}

function drop(server: Mysql, name: string): true {
  server.run(`DROP DATABASE ${identifier(name)}`);
  return true;
}

function planCreation(server: Mysql, wanted: Wanted): Plan {
  const { name } = wanted;
  return {
    comment: `Database ${name} is not present and needs to be created`,
    foresee: reporting(new Dict([[name, 'Present']])),
    apply() {
      orFail(`Failed to create database ${name}`, () => define(server, 'CREATE', wanted));
      return succeeded(`The database ${name} has been created`, new Dict([[name, 'Present']]));
    },
  };
}

function planDatabase(server: Mysql, wanted: Wanted): Step {
  const before = lookUp(server, wanted.name);
  if (!before) return planCreation(server, wanted);
  // Newer servers store what is asked for as `utf8` under the name `utf8mb3`.
  const spelling = (text = ''): string => text.toLowerCase().replace('utf8mb3', 'utf8');
  const difference = (key: 'character_set' | 'collate'): string | undefined =>
    wanted[key] && spelling(wanted[key]) !== spelling(before[key])
      ? `Database ${key.replace('_', ' ')} ${wanted[key]} != ${before[key]} needs to be updated`
      : undefined;
  const [characterSet, collation] = [difference('character_set'), difference('collate')];
  const present = `Database ${wanted.name} is already present`;
  if (!characterSet && !collation) return succeeded(present);
  const comment = [characterSet ?? present, collation].filter(Boolean).join('\n');
  return {
    comment: collation ? comment : `${comment}\nDatabase ${wanted.name} is going to be updated`,
    apply() {
      orFail(`Failed to update database ${wanted.name}`, () => define(server, 'ALTER', wanted));
      const now = lookUp(server, wanted.name);
      const changed = ['collate', 'character_set'].filter((key) => now?.[key] !== before[key]);
      return succeeded(comment, new Dict(changed.map((key) => [key, dict({ before: before[key], now: now?.[key] })])));
    },
  };
}

export const databaseStates = [
  mysqlState({
    name: 'mysql_database.present',
    doc: 'Keeps a database, with this default character set and collation.',
    params,
    plan: planDatabase,
  }),
  mysqlState({
    name: 'mysql_database.absent',
    doc: 'Drops a database.',
    params: { name },
    plan(server, { name }) {
      if (!lookUp(server, name)) return succeeded(`Database ${name} is not present, so it cannot be removed`);
      if (SYSTEM_DATABASES.includes(name))
        return failed(`Database ${name} is the server's own, and may not be removed`);
      return {
        comment: `Database ${name} is present and needs to be removed`,
        foresee: reporting(new Dict([[name, 'Absent']])),
        apply() {
          orFail(`Unable to remove database ${name}`, () => drop(server, name));
          return succeeded(`Database ${name} has been removed`, new Dict([[name, 'Absent']]));
        },
      };
    },
  }),
];

export const databaseFunctions = [
  mysqlFunction({
    name: 'mysql.version',
    doc: "The server's version. Empty if it cannot be asked.",
    params: {},
    otherwise: '',
    run: (server) => server.version(),
  }),
  mysqlFunction({
    name: 'mysql.db_list',
    doc: 'The names of the databases.',
    params: {},
    otherwise: [],
    run: (server) => firstColumn(server.run('SHOW DATABASES')),
  }),
  mysqlFunction({
    name: 'mysql.db_tables',
    doc: "The names of a database's tables. False if there is no such database.",
    params: { name },
    run: (server, args) => firstColumn(server.run(`SHOW TABLES IN ${identifier(args.name)}`)),
  }),
  mysqlFunction({
    name: 'mysql.db_get',
    doc: "A database's default character set and collation. Empty if there is no such database.",
    params: { name },
    otherwise: [],
    run: (server, args) => lookUp(server, args.name) ?? {},
  }),
  mysqlFunction({
    name: 'mysql.db_exists',
    doc: 'Whether a database exists.',
    params: { name },
    run: (server, args) => lookUp(server, args.name) !== undefined,
  }),
  mysqlFunction({
    name: 'mysql.db_create',
    doc: 'Creates a database. False if it is already there.',
    params,
    run: (server, args) => define(server, 'CREATE', args),
  }),
  mysqlFunction({
    name: 'mysql.alter_db',
    doc: "Changes a database's default character set or collation.",
    params,
    run: (server, args) => define(server, 'ALTER', args),
  }),
  mysqlFunction({
    name: 'mysql.db_remove',
    doc: "Drops a database, unless it is the server's own.",
    params: { name },
    run: (server, args) => !SYSTEM_DATABASES.includes(args.name) && drop(server, args.name),
  }),
];
