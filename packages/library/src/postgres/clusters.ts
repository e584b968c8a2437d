import { type RunResult, runProgram, which } from '@brine/host';
import { type Args, CommandError, defineFunction, defineState, failed, param, succeeded } from '@brine/plugin';
import { Dict, dict, dictAt, type Fields } from '@brine/values';
import { optionalInteger } from '../accounts/params.ts';
import { Complaints, option, requireProgram, switches } from '../accounts/tools.ts';
import { guarded } from '../file/define.ts';
import { planAction } from './define.ts';
import { unset } from './psql.ts';

// Clusters as Debian's postgresql-common manages them.

const unavailable = (): string | undefined =>
  which('pg_createcluster') ? undefined : 'pg_createcluster was not found';

const version = param.text();
const port = optionalInteger(null);
const storageParams = {
  datadir: unset,
  allow_group_access: param.flag(false),
  data_checksums: param.flag(false),
  wal_segsize: unset,
};
const stateParams = { version, name: param.text(), port, encoding: unset, locale: unset, ...storageParams };
type Cluster = Args<typeof stateParams>;
type Named = Pick<Cluster, 'version' | 'name'>;

const idOf = ({ version, name }: Named): string => `${version}/${name}`;

/** `pg_createcluster` passes whatever follows `--` on to initdb, so a leading dash cannot be made inert. */
function refuseDashes({ version, name }: Named): void {
  if (/^-/.test(version) || /^-/.test(name)) throw new CommandError(`${version}/${name} cannot name a cluster`);
}

const runTool = (name: string, args: readonly string[]): RunResult =>
  runProgram(requireProgram(name), args, { cwd: '/' });

function listClusters(): Dict {
  const { status, stdout, stderr } = runTool('pg_lsclusters', ['--no-header']);
  if (status !== 0) throw new CommandError(`Cannot list the clusters: ${stderr.trim()}`);
  const lines = stdout.split('\n').filter(Boolean);
  return new Dict(
    lines.map((line) => {
      const [version, name, port, status, user, datadir, ...log] = line.trim().split(/\s+/);
      if (!datadir) throw new CommandError(`Cannot list the clusters: pg_lsclusters printed '${line}'`);
      return [`${version}/${name}`, dict({ port: Number(port), status, user, datadir, log: log.join(' ') })];
    }),
  );
}

function create(cluster: Cluster): RunResult {
  const forInitdb = [
    ...switches({ '--allow-group-access': cluster.allow_group_access, '--data-checksums': cluster.data_checksums }),
    ...option('--wal-segsize', cluster.wal_segsize),
  ];
  const options = (['port', 'locale', 'encoding', 'datadir'] as const).flatMap((key) =>
    option(`--${key}`, cluster[key]),
  );
  refuseDashes(cluster);
  // The tool takes the new cluster's locale from its environment, and the C locale would make it SQL_ASCII.
  const env = { LC_ALL: process.env.LC_ALL ?? '', LANGUAGE: '' };
  const args = [...options, cluster.version, cluster.name, '--', ...forInitdb];
  return runProgram(requireProgram('pg_createcluster'), args, { cwd: '/', env });
}

function remove(cluster: Named, stop: boolean): RunResult {
  return runTool('pg_dropcluster', [...switches({ '--stop': stop }), '--', cluster.version, cluster.name]);
}

function report({ pid, status, stdout, stderr }: RunResult): Fields {
  return { pid, retcode: status, stdout: stdout.trimEnd(), stderr: stderr.trimEnd() };
}

export const clusterStates = [
  defineState({
    name: 'postgres_cluster.present',
    doc: 'Keeps a cluster of this PostgreSQL version, on Debian and its derivatives. It is not started.',
    params: stateParams,
    unavailable,
    plan: (context, args) =>
      guarded(() => {
        const id = idOf(args);
        const current = dictAt(listClusters(), id);
        if (current) {
          const isRight = (['port', 'datadir'] as const).every((key) => !args[key] || args[key] === current.get(key));
          if (isRight) return succeeded(`Cluster ${id} is already present`);
          return failed(`Cluster ${id} has wrong parameters which couldn't be changed on fly.`);
        }
        const complaints = new Complaints(context);
        return planAction(complaints, {
          planned: `Cluster ${id} is set to be created`,
          done: `The cluster ${id} has been created`,
          failure: `Failed to create cluster ${id}`,
          change: [id, 'Present'],
          run: () => complaints.judge('pg_createcluster', create(args)),
        });
      }),
  }),
  defineState({
    name: 'postgres_cluster.absent',
    doc: 'Stops a cluster, and deletes it with all its data.',
    params: { version, name: param.text() },
    unavailable,
    plan: (context, args) =>
      guarded(() => {
        const id = idOf(args);
        if (!listClusters().has(id)) return succeeded(`Cluster ${id} is not present, so it cannot be removed`);
        const complaints = new Complaints(context);
        return planAction(complaints, {
          planned: `Cluster ${id} is set to be removed`,
          done: `Cluster ${id} has been removed`,
          failure: `Cluster ${id} failed to be removed`,
          change: [args.name, 'Absent'],
          run: () => complaints.judge('pg_dropcluster', remove(args, true)),
        });
      }),
  }),
];

const name = param.text('main');

export const clusterFunctions = [
  defineFunction({
    name: 'postgres.cluster_list',
    doc: 'The clusters as VERSION/NAME; with `verbose`, also the port, status and folders of each.',
    params: { verbose: param.flag(false) },
    unavailable,
    run: (_, { verbose }) => (verbose ? listClusters() : listClusters().keys()),
  }),
  defineFunction({
    name: 'postgres.cluster_exists',
    doc: 'Whether a cluster exists.',
    params: { version, name },
    unavailable,
    run: (_, args) => listClusters().has(idOf(args)),
  }),
  defineFunction({
    name: 'postgres.cluster_create',
    doc: 'Creates a cluster. Gives the output of `pg_createcluster`, or False.',
    params: { version, name, port, locale: unset, encoding: unset, ...storageParams },
    unavailable,
    run(context, args) {
      const result = create(args);
      return new Complaints(context).judge('pg_createcluster', result) && report(result);
    },
  }),
  defineFunction({
    name: 'postgres.cluster_remove',
    doc: 'Deletes a cluster with all its data. One that is running needs `stop`.',
    params: { version, name, stop: param.flag(false) },
    unavailable,
    run(_, args) {
      const result = remove(args, args.stop);
      const changes = result.status === 0 ? `Successfully removed cluster ${idOf(args)}` : undefined;
      return { ...report(result), changes };
    },
  }),
];
