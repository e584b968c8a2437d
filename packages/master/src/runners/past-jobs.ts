import type { Store } from '@brine/store';
import type { Dict, Value } from '@brine/values';

type Row = [jid: string, load: Dict, minions: string[], returns: [minion: string, result: Dict, receivedAt: number][]];

/** Stores the jobs of another cache, with no event. Gives how many jobs, and how many returns, were new. */
export async function addPastJobs(store: Store, rows: Value): Promise<Value> {
  const jobs = rows as Row[];
  const newJobs = await Promise.all(jobs.map(([jid, load, minions]) => store.addJob({ jid, load, minions })));
  const newReturns = await Promise.all(
    jobs.flatMap(([jid, , , returns]) =>
      returns.map(([minion, result, receivedAt]) => store.addReturn({ jid, minion, result, receivedAt })),
    ),
  );
  return [newJobs, newReturns].map((flags) => flags.filter(Boolean).length);
}
