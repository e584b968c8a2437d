import { type Args, failed, param, succeeded } from '@brine/plugin';
import { Dict, dict, dictAt, str, textAt } from '@brine/values';
import type { Step } from '../file/define.ts';
import { planAction, planRemoval, psqlFunction, psqlState, stateParams, userFirstStateParams } from './define.ts';
import { connectionParams, type Psql, serverParams, unset } from './psql.ts';
import { clause, identifier, literal } from './sql.ts';

const name = param.text();
const options = param.dict(new Dict());
const wantedParams = { name, directory: param.text(), options, owner: unset };
type Wanted = Args<typeof wantedParams>;

function listTablespaces(psql: Psql): Dict {
  const query = `
    SELECT spcname, pg_get_userbyid(spcowner) AS "Owner", spcacl AS "ACL", spcoptions AS "Opts",
      pg_tablespace_location(oid) AS "Location"
    FROM pg_catalog.pg_tablespace`;
  return psql.index(query, 'spcname');
}

function optionList(keyword: string, options: Dict): string {
  const pairs = [...options].map(([key, value]) => `${identifier(str(key))} = ${literal(str(value))}`);
  return pairs.length > 0 ? ` ${keyword} (${pairs.join(', ')})` : '';
}

function create(psql: Psql, { name, directory, options, owner }: Wanted): boolean {
  const details = `${clause('OWNER', identifier, owner)} LOCATION ${literal(directory)}${optionList('WITH', options)}`;
  return psql.execute([`CREATE TABLESPACE ${identifier(name)}${details}`]);
}

const alterParams = { new_name: unset, new_owner: unset, set_option: options, reset_option: unset };

function alter(psql: Psql, name: string, changes: Partial<Args<typeof alterParams>>): boolean {
  const clauses = [
    clause('OWNER TO', identifier, changes.new_owner ?? null),
    optionList('SET', changes.set_option ?? new Dict()),
    clause('RESET', (key) => `(${identifier(key)})`, changes.reset_option ?? null),
    clause('RENAME TO', identifier, changes.new_name ?? null),
  ];
  return psql.transact(clauses.filter(Boolean).map((each) => `ALTER TABLESPACE ${identifier(name)}${each}`));
}

const drop = (psql: Psql, name: string): boolean => psql.execute([`DROP TABLESPACE ${identifier(name)}`]);

function planTablespace(psql: Psql, wanted: Wanted): Step {
  const { name } = wanted;
  const current = dictAt(listTablespaces(psql), name);
  if (!current) {
    return planAction(psql, {
      planned: `Tablespace ${name} is set to be created`,
      done: `The tablespace ${name} has been created`,
      failure: `Failed to create tablespace ${name}`,
      change: [name, 'Present'],
      run: () => create(psql, wanted),
    });
  }
  if (current.get('Location') !== wanted.directory.replace(/\/+$/, '')) {
    return failed(
      `Tablespace ${name} is not at the right location. This is unfixable without dropping and recreating the tablespace.`,
    );
  }
  const held = (textAt(current, 'Opts') ?? '').split(/[{,}]/);
  const set_option = new Dict(
    [...wanted.options].filter(([key, value]) => !held.includes(`${str(key)}=${str(value)}`)),
  );
  const new_owner = wanted.owner === current.get('Owner') ? null : wanted.owner;
  const hasOptions = set_option.size > 0;
  if (!hasOptions && !new_owner) return succeeded(`Tablespace ${name} is already present`);
  return planAction(psql, {
    planned: `Tablespace ${name} ${hasOptions ? 'options' : 'owner'} to be altered`,
    done: `Tablespace ${name} ${hasOptions ? 'opts' : 'owner'} changed`,
    failure: `Failed to change tablespace ${name}`,
    change: [name, dict({ owner: new_owner ?? undefined, options: hasOptions ? set_option : undefined })],
    run: () => alter(psql, name, { new_owner, set_option }),
  });
}

export const tablespaceStates = [
  psqlState({
    name: 'postgres_tablespace.present',
    doc: 'Keeps a tablespace in a folder that already exists, with this owner and these options.',
    params: { ...wantedParams, ...stateParams },
    plan: planTablespace,
  }),
  psqlState({
    name: 'postgres_tablespace.absent',
    doc: 'Drops a tablespace.',
    params: { name, ...userFirstStateParams },
    plan: (psql, args) =>
      planRemoval(psql, 'Tablespace', args.name, listTablespaces(psql).has(args.name), () => drop(psql, args.name)),
  }),
];

export const tablespaceFunctions = [
  psqlFunction({
    name: 'postgres.tablespace_list',
    doc: 'Every tablespace, with its owner, privileges, options and folder.',
    params: connectionParams,
    run: listTablespaces,
  }),
  psqlFunction({
    name: 'postgres.tablespace_exists',
    doc: 'Whether a tablespace exists.',
    params: { name, ...connectionParams },
    run: (psql, args) => listTablespaces(psql).has(args.name),
  }),
  psqlFunction({
    name: 'postgres.tablespace_create',
    doc: 'Creates a tablespace.',
    params: { name, location: param.text(), options, owner: unset, ...connectionParams },
    run: (psql, args) => create(psql, { ...args, directory: args.location }),
  }),
  psqlFunction({
    name: 'postgres.tablespace_alter',
    doc: "Changes a tablespace's name, owner or options.",
    params: { name, ...serverParams, ...alterParams, runas: unset },
    run: (psql, args) => alter(psql, args.name, args),
  }),
  psqlFunction({
    name: 'postgres.tablespace_remove',
    doc: 'Drops a tablespace.',
    params: { name, ...connectionParams },
    run: (psql, args) => drop(psql, args.name),
  }),
];
