import { audit } from './audit.ts';
import { openDoor } from './door.ts';
import type { Host } from './host.ts';
import { Load } from './load.ts';
import { type Outcome, type Plan, RECOVERY_SECONDS } from './plan.ts';
import { inflictFaults } from './schedule.ts';
import { awaitAnswers, startSingleMaster } from './topology.ts';

export async function runSingleMaster(plan: Plan): Promise<Outcome> {
  const { history, random } = plan;
  const topology = await startSingleMaster(plan);
  for (const { host } of topology.masters) await proveClock(host);
  await awaitAnswers(topology, RECOVERY_SECONDS);

  const doors = await Promise.all(topology.masters.map(openDoor));
  const load = new Load(topology, history);
  void load.run(doors, random.fork('load'));
  await inflictFaults(plan.faults, plan.count, topology, history, random.fork('faults'));
  const healedAt = performance.now();
  await load.stop(RECOVERY_SECONDS).catch(history.broke);
  await awaitAnswers(topology, RECOVERY_SECONDS).catch(history.broke);
  for (const { link } of doors) await audit(link, history, RECOVERY_SECONDS).catch(history.broke);
  return { healedAt };
}

/** A clock that silently stays put would make a fault of nothing. */
async function proveClock(host: Host): Promise<void> {
  host.setClock(-7200);
  const { stdout } = await host.run('node', ['-p', 'Date.now()']);
  host.setClock(0);
  if (!(Date.now() - Number.parseInt(stdout, 10) > 3_600_000)) throw new Error('libfaketime does not move the clock');
}
