import { setImmediate as nextTurn } from 'node:timers/promises';
import { defaultOptions } from '@brine/config';
import { collectGrains } from '@brine/grains';
import { Logger } from '@brine/host';
import { dict } from '@brine/values';
import { MasterView } from './master-view.ts';
import { type Hive, LightMinion } from './minion.ts';
import { indexesOf, type Report, type SwarmPlan } from './plan.ts';

/** Runs the minions in this process, and gives the function that stops them. They all have this host's grains. */
export function runMinions(plan: SwarmPlan, onReport: (report: Report) => void): () => void {
  const opts = defaultOptions('minion').update(dict({ id: 'swarm', enable_fqdns_grains: false, ...plan.config }));
  const hive: Hive = {
    opts,
    grains: collectGrains(opts, new Logger(() => {})),
    masters: plan.masters.map((address) => new MasterView(opts, address)),
    report(id, master, happening) {
      if (plan.reportsJobs || !('jid' in happening)) onReport({ id, master, at: Date.now(), ...happening });
    },
  };
  const minions: LightMinion[] = [];
  let isStopped = false;
  // Making a key takes a millisecond or two, in which those that have started must go on.
  const startAll = async (): Promise<void> => {
    for (const index of indexesOf(plan)) {
      if (isStopped) return;
      const minion = new LightMinion(hive, index);
      minions.push(minion);
      void minion.run();
      if (index % 20 === 0) await nextTurn();
    }
  };
  void startAll();
  return () => {
    isStopped = true;
    for (const minion of minions) minion.stop();
  };
}
