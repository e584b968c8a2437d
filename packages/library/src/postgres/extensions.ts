import { type Args, param, succeeded } from '@brine/plugin';
import { type Dict, dictAt, textAt } from '@brine/values';
import type { Step } from '../file/define.ts';
import { planAction, planRemoval, psqlFunction, psqlState, userFirstStateParams } from './define.ts';
import { connectionParams, type Psql, unset } from './psql.ts';
import { clause, identifier, literal } from './sql.ts';

const name = param.text();
const createParams = { name, if_not_exists: param.flag(null), schema: unset, ext_version: unset, from_version: unset };
const dropParams = { name, if_exists: param.flag(null), restrict: param.flag(null), cascade: param.flag(null) };
type Wanted = Args<typeof createParams>;

const CATALOGS = {
  available: (psql: Psql): Dict => psql.index('SELECT * FROM pg_catalog.pg_available_extensions', 'name', true),
  installed(psql: Psql): Dict {
    const query = `
      SELECT e.*, nspname AS schema_name
      FROM pg_catalog.pg_extension e JOIN pg_catalog.pg_namespace n ON n.oid = extnamespace`;
    return psql.index(query, 'extname', true);
  },
};

/** Salt puts a version into SQL as it stands, so trees that work there give it with quotes. */
const bareVersion = (version: string): string => version.replace(/^(['"])(.*)\1$/, '$2');
const versionLiteral = (version: string): string => literal(bareVersion(version));

interface Needs {
  readonly install: boolean;
  readonly upgrade: boolean;
  readonly move: boolean;
}

function needsOf(psql: Psql, { name, ext_version, schema }: Pick<Wanted, 'name' | 'ext_version' | 'schema'>): Needs {
  const current = dictAt(CATALOGS.installed(psql), name);
  if (!current) return { install: true, upgrade: false, move: false };
  const version = textAt(current, 'extversion') ?? '';
  return {
    install: false,
    upgrade: ext_version !== null && version.localeCompare(bareVersion(ext_version), 'en', { numeric: true }) < 0,
    move: schema !== null && current.get('extrelocatable') === 't' && current.get('schema_name') !== schema,
  };
}

function provide(psql: Psql, wanted: Wanted, needs: Needs): boolean {
  const extension = identifier(wanted.name);
  const schema = clause('SCHEMA', identifier, wanted.schema);
  if (needs.install) {
    const versions =
      clause('VERSION', versionLiteral, wanted.ext_version) + clause('FROM', versionLiteral, wanted.from_version);
    const unlessThere = wanted.if_not_exists === false ? '' : 'IF NOT EXISTS ';
    return psql.execute([`CREATE EXTENSION ${unlessThere}${extension}${schema}${versions}`]);
  }
  const changes = [
    needs.move && ` SET${schema}`,
    needs.upgrade && clause('UPDATE TO', versionLiteral, wanted.ext_version),
  ];
  return psql.transact(changes.filter(Boolean).map((change) => `ALTER EXTENSION ${extension}${change}`));
}

/** As in Salt, what depends on the extension goes too unless that is declined. One that is not there is no fault. */
function drop(psql: Psql, { name, restrict, cascade }: Args<typeof dropParams>): boolean {
  return psql.execute([
    `DROP EXTENSION IF EXISTS ${identifier(name)} ${(cascade ?? !restrict) ? 'CASCADE' : 'RESTRICT'}`,
  ]);
}

function planExtension(psql: Psql, wanted: Wanted): Step {
  const { name } = wanted;
  const needs = needsOf(psql, wanted);
  if (!needs.install && !needs.upgrade && !needs.move) return succeeded(`Extension ${name} is already present`);
  const [verb, past] = needs.install ? ['install', 'Installed'] : ['upgrade', 'Upgraded'];
  return planAction(psql, {
    planned: `Extension ${name} is set to be ${past.toLowerCase()}`,
    done: `The extension ${name} has been ${past.toLowerCase()}`,
    failure: `Failed to ${verb} extension ${name}`,
    change: [name, past],
    run: () => provide(psql, wanted, needs),
  });
}

export const extensionStates = [
  psqlState({
    name: 'postgres_extension.present',
    doc: 'Keeps an extension in `maintenance_db`, in this schema and at this version or a later one.',
    params: { ...createParams, ...userFirstStateParams },
    plan: planExtension,
  }),
  psqlState({
    name: 'postgres_extension.absent',
    doc: 'Drops an extension from `maintenance_db`, with all that depends on it unless `restrict` is set.',
    params: { ...dropParams, ...userFirstStateParams },
    plan: (psql, args) =>
      planRemoval(psql, 'Extension', args.name, CATALOGS.installed(psql).has(args.name), () => drop(psql, args)),
  }),
];

export const extensionFunctions = [
  ...Object.entries(CATALOGS).flatMap(([kind, list]) => [
    psqlFunction({
      name: `postgres.${kind}_extensions`,
      doc: `The extensions that are ${kind}, with what the catalog says of each.`,
      params: connectionParams,
      run: list,
    }),
    psqlFunction({
      name: `postgres.get_${kind}_extension`,
      doc: `What the catalog says of an ${kind} extension, or None.`,
      params: { name, ...connectionParams },
      run: (psql, args) => list(psql).get(args.name) ?? null,
    }),
    psqlFunction({
      name: `postgres.is_${kind}_extension`,
      doc: `Whether an extension is ${kind}.`,
      params: { name, ...connectionParams },
      run: (psql, args) => list(psql).has(args.name),
    }),
  ]),
  psqlFunction({
    name: 'postgres.create_metadata',
    doc: 'Says whether an extension is installed, and whether it needs to be upgraded or moved.',
    params: { name, ext_version: unset, schema: unset, ...connectionParams },
    run(psql, args) {
      const { install, upgrade, move } = needsOf(psql, args);
      const states = [install ? 'NOT INSTALLED' : 'INSTALLED', upgrade && 'TO UPGRADE', move && 'TO MOVE'];
      return states.filter(Boolean).map((state) => `EXTENSION ${state}`);
    },
  }),
  psqlFunction({
    name: 'postgres.create_extension',
    doc: 'Installs, upgrades or moves an extension, as needed.',
    params: { ...createParams, ...connectionParams },
    run: (psql, args) => provide(psql, args, needsOf(psql, args)),
  }),
  psqlFunction({
    name: 'postgres.drop_extension',
    doc: 'Drops an extension, with all that depends on it unless `restrict` is set.',
    params: { ...dropParams, ...connectionParams },
    run: drop,
  }),
];
