import { chownSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { findUser } from '@brine/host';
import { CommandError, defineFunction, param } from '@brine/plugin';
import { Dict } from '@brine/values';
import { Complaints, option, switches } from '../accounts/tools.ts';
import { runProgramAs } from '../cmd/run-as.ts';
import { isFile } from '../file/paths.ts';
import { psqlFunction } from './define.ts';
import { connectionParams, findProgram, type Psql, setting, unset } from './psql.ts';
import { identifier } from './sql.ts';

const name = param.text();
const databaseFirst = { maintenance_db: name, user: unset, host: unset, port: unset, password: unset, runas: unset };

function listLanguages(psql: Psql): Dict {
  return new Dict(
    psql.rows('SELECT lanname FROM pg_catalog.pg_language').map(({ lanname = '' }) => [lanname, lanname]),
  );
}

const isDataFolder = (path: string): boolean =>
  isFile(join(path, 'PG_VERSION')) && isFile(join(path, 'postgresql.conf'));

/** Lends a secret to one user as a file, for as long as `use` runs. */
function withSecretFile<T>(secret: string | null, reader: string, use: (path: string | null) => T): T {
  const account = findUser(reader);
  if (secret === null || !account) return use(null);
  const folder = mkdtempSync(join(tmpdir(), 'brine-'));
  try {
    const path = join(folder, 'secret');
    writeFileSync(path, secret, { mode: 0o600 });
    for (const each of [path, folder]) chownSync(each, account.uid, -1);
    return use(path);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

export const serverFunctions = [
  psqlFunction({
    name: 'postgres.version',
    doc: "The server's version. Empty if it cannot be asked.",
    params: connectionParams,
    run: (psql) => psql.rows("SELECT current_setting('server_version') AS version")[0]?.version ?? '',
  }),
  psqlFunction({
    name: 'postgres.psql_query',
    doc: 'The rows of one query that `COPY` accepts, with every value as text. `write` runs it in a read-write transaction.',
    params: { query: param.text(), ...connectionParams, write: param.flag(false) },
    run: (psql, { query, write }) => psql.table(query.trim().replace(/;+$/, ''), { write }).map((row) => new Dict(row)),
  }),
  psqlFunction({
    name: 'postgres.language_list',
    doc: 'The languages of a database.',
    params: databaseFirst,
    run: listLanguages,
  }),
  psqlFunction({
    name: 'postgres.language_exists',
    doc: 'Whether a database has a language.',
    params: { name, ...databaseFirst },
    run: (psql, args) => listLanguages(psql).has(args.name),
  }),
  psqlFunction({
    name: 'postgres.language_create',
    doc: 'Adds a language to a database. False if it is already there.',
    params: { name, ...databaseFirst },
    run: (psql, args) =>
      !listLanguages(psql).has(args.name) && psql.execute([`CREATE LANGUAGE ${identifier(args.name)}`]),
  }),
  psqlFunction({
    name: 'postgres.language_remove',
    doc: 'Drops a language from a database.',
    params: { name, ...databaseFirst },
    run: (psql, args) => psql.execute([`DROP LANGUAGE ${identifier(args.name)}`]),
  }),
  defineFunction({
    name: 'postgres.datadir_exists',
    doc: 'Whether a folder holds a cluster with its configuration.',
    params: { name },
    run: (_, args) => isDataFolder(args.name),
  }),
  defineFunction({
    name: 'postgres.datadir_init',
    doc: 'Makes a new cluster in a folder, with `initdb`. False if it already holds one.',
    params: {
      name,
      auth: param.text('password'),
      user: unset,
      password: unset,
      encoding: param.text('UTF8'),
      locale: unset,
      waldir: unset,
      checksums: param.flag(false),
      runas: param.text('postgres'),
    },
    run(context, args) {
      if (isDataFolder(args.name)) return false;
      const initdb = findProgram(context, 'initdb');
      if (!initdb) throw new CommandError('initdb executable not found.');
      const options = [
        ...option('--pgdata', args.name),
        ...option('--username', args.user ?? args.runas),
        ...(['auth', 'encoding', 'locale', 'waldir'] as const).flatMap((key) => option(`--${key}`, args[key])),
        ...switches({ '--data-checksums': args.checksums }),
      ];
      // The cluster's default locale is the account's own.
      const how = {
        user: args.runas,
        env: { LC_ALL: '' },
        timeoutSeconds: Number(setting(context, 'timeout')) || undefined,
      };
      const result = withSecretFile(args.password, args.runas, (path) =>
        runProgramAs(initdb, [...options, ...option('--pwfile', path)], how),
      );
      return new Complaints(context).judge('initdb', result);
    },
  }),
];
