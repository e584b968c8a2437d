import { chownSync, cpSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadIdentity } from '@brine/store';
import { postgresProgram } from '../../../test/support/servers.ts';
import { waitFor } from '../../../test/support/wait.ts';
import { Daemon } from '../daemon.ts';
import { Host } from '../host.ts';
import {
  install,
  installMinions,
  MASTER_CONFIG,
  openNetwork,
  SUBNET,
  type Topology,
  type TopologyOptions,
} from '../topology.ts';

const MASTERS = 3;
const NOBODY = 65_534;
const AS_NOBODY = [`--reuid=${NOBODY}`, `--regid=${NOBODY}`, '--clear-groups'];
export const DATABASE_ADDRESS = `${SUBNET}.5`;
/** The swarm's host, and then the real minions. */
export const MINION_ADDRESSES = `${SUBNET}.10-${SUBNET}.253`;

export interface ClusterOptions extends TopologyOptions {
  /** Without it, each minion knows one master only. */
  readonly hasFailover: boolean;
}

export interface ClusterTopology extends Topology {
  readonly swarmHost: Host;
}

export async function startCluster(options: ClusterOptions): Promise<ClusterTopology> {
  await openNetwork();
  const database = await startDatabase(options);
  const config = {
    ...MASTER_CONFIG,
    cluster_id: 'faults',
    store_url: `postgresql://salt@${DATABASE_ADDRESS}/postgres?sslmode=disable`,
  };
  const hosts = Array.from(
    { length: MASTERS },
    (_, n) => new Host(`boss${n + 1}`, `${SUBNET}.${n + 1}`, { megabytes: 2048, hasClock: false }),
  );
  const masters = await Promise.all(hosts.map((host) => install(options, 'master', host, config)));
  loadIdentity('/run/cluster-keys', 'master', 2048);
  for (const { disk } of hosts) cpSync('/run/cluster-keys', join(disk, 'pki'), { recursive: true });
  const addresses = hosts.map(({ address }) => address);
  const minions = await installMinions(options, (n) => {
    const inTurn = addresses.map((_, step) => addresses[(n + step) % MASTERS]);
    return options.hasFailover ? { master: inTurn, master_type: 'failover' } : { master: inTurn[0] };
  });
  const swarmHost = new Host('swarm', `${SUBNET}.10`);
  await swarmHost.create();
  for (const daemon of [...masters, ...minions]) daemon.start();
  return { masters, minions, databases: [database], swarmHost };
}

async function startDatabase({ history, logFolder }: ClusterOptions): Promise<Daemon> {
  const host = new Host('database', DATABASE_ADDRESS, { megabytes: 2048, hasClock: false });
  await host.create();
  const data = join(host.disk, 'data');
  mkdirSync(data);
  chownSync(data, NOBODY, NOBODY);
  const initdb = [postgresProgram('initdb'), '-D', data, '-U', 'salt', '-A', 'trust', '-E', 'UTF8', '--no-locale'];
  const { status, stderr } = await host.run('setpriv', [...AS_NOBODY, ...initdb]);
  if (status !== 0) throw new Error(`initdb failed: ${stderr}`);
  writeFileSync(join(data, 'pg_hba.conf'), `host all salt ${SUBNET}.0/24 trust\n`);
  const settings = [
    `listen_addresses=${host.address}`,
    'unix_socket_directories=',
    // The shared memory of a server that was killed outlives it.
    'dynamic_shared_memory_type=mmap',
  ];
  const args = [...AS_NOBODY, postgresProgram('postgres'), '-D', data, ...settings.flatMap((each) => ['-c', each])];
  const database = new Daemon(host, 'setpriv', history, logFolder, args);
  database.start();
  const isReady = async () =>
    (await host.run(postgresProgram('pg_isready'), ['-h', host.address, '-U', 'salt', '-d', 'postgres'])).status === 0;
  await waitFor('PostgreSQL', isReady);
  return database;
}
