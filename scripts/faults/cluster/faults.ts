import { processTree } from '@brine/host';
import { postgresProgram } from '../../../test/support/servers.ts';
import { waitFor } from '../../../test/support/wait.ts';
import { BOTH_WAYS, FAULTS, type Fault, filter, outage, type Scene } from '../faults.ts';
import type { Pace } from '../schedule.ts';
import { DATABASE_ADDRESS, MINION_ADDRESSES } from './topology.ts';

/** Slower than on one master: a fleet that never settles runs no jobs, and so can lose none. */
export const CLUSTER_PACE: Pace = { meanPauseMs: 2500, usualMs: [500, 8000] };

const kill = outage('SIGKILL', ({ pid }) => processTree(pid as number));
const cutOff = (peers?: string) => filter(() => 'drop', BOTH_WAYS, peers);
const ofSingleMaster = (kind: string) => FAULTS.find((fault) => fault.kind === kind) as Fault;

/** Nobody is told, as when a host loses power: not even the kernel's resets get out. */
function crashSilently(scene: Scene): Promise<void> {
  return cutOff()({ ...scene, last: () => kill(scene) });
}

/** PostgreSQL does not start while a process of its last life remains. */
function crashDatabase(scene: Scene): Promise<void> {
  const { host } = scene.daemon;
  const remains = (): number[] => host.pids(/./);
  const last = async (): Promise<void> => {
    await scene.last();
    await waitFor('the database to end', () => remains().length === 0);
  };
  return kill({ ...scene, last });
}

// One table holds a host's filter, and a silent crash needs it, so a master has one of these at a time.
const ofMaster = (kind: string, inflict: Fault['inflict']): Fault => ({
  kind,
  weights: { masters: 3 },
  group: 'life',
  inflict,
});

/** Each leaves a master of no use to its minions. */
export const OUTAGES: readonly Fault[] = [
  ofMaster('kill-master', kill),
  ofMaster('crash-master-host', crashSilently),
  ofMaster('cut-master-from-minions', cutOff(MINION_ADDRESSES)),
  ofMaster('cut-master-from-database', cutOff(DATABASE_ADDRESS)),
  ofMaster('freeze-master', ofSingleMaster('freeze-daemon').inflict),
  ofMaster('restart-master', outage('SIGTERM')),
];

/** No cluster survives this one. It runs only when it is named, to show that the suite can fail. */
export const SABOTAGE: Fault = {
  kind: 'erase-returns',
  weights: { databases: 1 },
  async inflict({ daemon: { host }, last }) {
    await last();
    await host.shell(
      `${postgresProgram('psql')} -h ${host.address} -U salt -c 'DELETE FROM brine_faults.returns' postgres`,
    );
  },
};

export const CLUSTER_FAULTS: readonly Fault[] = [
  ...OUTAGES,
  { kind: 'restart-database', weights: { databases: 2 }, group: 'life', inflict: outage('SIGINT') },
  { kind: 'crash-database', weights: { databases: 2 }, group: 'life', inflict: crashDatabase },
  { ...ofSingleMaster('rotate-key'), weights: { masters: 2 } },
  { ...ofSingleMaster('kill-daemon'), kind: 'kill-minion', weights: { minions: 2 } },
];
