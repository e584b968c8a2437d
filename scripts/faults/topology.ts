import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadMasterConfig } from '@brine/config';
import type { Dict } from '@brine/values';
import { waitFor } from '../../test/support/wait.ts';
import { Daemon } from './daemon.ts';
import type { History } from './history.ts';
import { BRIDGE, Host, shell } from './host.ts';

export const STATE_TREE = '/run/states';
export const SUBNET = '10.0.0';
export const MASTER_CONFIG = {
  auto_accept: true,
  file_roots: { base: [STATE_TREE] },
  timeout: 2,
  gather_job_timeout: 3,
};
/** Short pauses, so that more of the run is spent at work. */
export const BRISK_MINION = { recon_default: 200, recon_max: 1000 };

/** Who is in the fleet. Faults and load choose among these, and assume nothing about their number. */
export interface Topology {
  readonly masters: readonly Daemon[];
  readonly minions: readonly Daemon[];
  readonly databases: readonly Daemon[];
}

export interface TopologyOptions {
  readonly history: History;
  readonly logFolder: string;
  readonly minions: number;
  readonly hasJournal: boolean;
}

export function masterOptions({ host }: Daemon): Dict {
  return loadMasterConfig({ configDir: host.configDir }).opts;
}

export async function openNetwork(): Promise<void> {
  await shell(`
    ip link add name ${BRIDGE} type bridge
    ip address add ${SUBNET}.254/24 dev ${BRIDGE}
    ip link set dev ${BRIDGE} up`);
  mkdirSync(STATE_TREE);
}

export async function startSingleMaster(options: TopologyOptions): Promise<Topology> {
  await openNetwork();
  const master = await install(options, 'master', new Host('boss', `${SUBNET}.1`), MASTER_CONFIG);
  const minions = await installMinions(options, () => ({ master: master.host.address }));
  for (const daemon of [master, ...minions]) daemon.start();
  return { masters: [master], minions, databases: [] };
}

export async function installMinions(options: TopologyOptions, configOf: (index: number) => object): Promise<Daemon[]> {
  const hosts = Array.from({ length: options.minions }, (_, n) => new Host(`m${n + 1}`, `${SUBNET}.${n + 11}`));
  const minions = await Promise.all(
    hosts.map((host, n) => install(options, 'minion', host, { ...BRISK_MINION, ...configOf(n) })),
  );
  for (const { disk } of options.hasJournal ? [] : hosts) writeFileSync(join(disk, 'cache/journal'), '');
  return minions;
}

/** Waits until every minion answers every master. */
export async function awaitAnswers({ masters, minions }: Topology, seconds: number): Promise<void> {
  for (const { host } of masters) {
    const ping = () => host.run('salt', ['-c', host.configDir, '--out=json', '*', 'test.ping']);
    const allAnswer = async () => (await ping()).stdout.match(/: true/g)?.length === minions.length;
    await waitFor(`every minion to answer ${host.name}`, allAnswer, seconds);
  }
}

export async function install({ history, logFolder }: TopologyOptions, role: string, host: Host, config: object) {
  await host.create();
  mkdirSync(join(host.disk, 'cache'));
  const places = { root_dir: host.disk, pki_dir: '/pki', cachedir: '/cache', sock_dir: '/sock' };
  const logging = { log_level: 'info', log_fmt_console: '%(asctime)s %(levelname)s %(message)s' };
  const common = { id: host.name, enable_fqdns_grains: false, ...places, ...logging };
  writeFileSync(join(host.configDir, role), JSON.stringify({ ...common, ...config }));
  return new Daemon(host, `salt-${role}`, history, logFolder);
}
