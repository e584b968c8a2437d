import { audit } from '../audit.ts';
import { openDoor } from '../door.ts';
import { Load } from '../load.ts';
import { type Outcome, type Plan, RECOVERY_SECONDS } from '../plan.ts';
import { inflictFaults } from '../schedule.ts';
import { Drills } from './drills.ts';
import { CLUSTER_PACE, OUTAGES } from './faults.ts';
import { type ClusterOptions, startCluster } from './topology.ts';
import { Waves } from './waves.ts';

/** Between the real minions' jobs. The swarm needs most of the machine. */
const JOB_PAUSE_MS = 600;

export interface ClusterPlan extends Plan, ClusterOptions {
  readonly swarm: number;
  readonly drills: number;
}

/** First the drills, then faults that overlap, with jobs throughout. */
export async function runCluster(plan: ClusterPlan): Promise<Outcome> {
  const { history, random, faults } = plan;
  const topology = await startCluster(plan);
  const doors = await Promise.all(topology.masters.map(openDoor));
  const waves = new Waves(topology, plan, plan.swarm);
  const drills = new Drills(topology, history, doors, waves);
  const awaitAnswers = async (): Promise<void> => {
    for (const master of topology.masters) await drills.awaitAnswers(master);
  };
  await waves.swarm.allReady(RECOVERY_SECONDS);
  await awaitAnswers();

  const load = new Load(topology, history);
  void load.run(doors, random.fork('load'), JOB_PAUSE_MS);
  void waves.run(doors, random.fork('waves'));
  const outages = faults.filter((fault) => OUTAGES.includes(fault));
  if (outages.length > 0) await drills.run(outages, plan.drills, random.fork('drills')).catch(history.broke);
  await inflictFaults(faults, plan.count, topology, history, random.fork('faults'), CLUSTER_PACE);
  const healedAt = performance.now();
  await Promise.all([load.stop(RECOVERY_SECONDS), waves.stop(RECOVERY_SECONDS)].map((end) => end.catch(history.broke)));
  await awaitAnswers().catch(history.broke);
  const links = doors.map(({ link }) => link);
  for (const link of links.slice(0, 1)) await audit(link, history, RECOVERY_SECONDS).catch(history.broke);
  await waves.audit(links).catch(history.broke);
  return { healedAt };
}
