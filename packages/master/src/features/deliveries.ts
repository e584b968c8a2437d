import type { Store } from '@brine/store';
import { Dict, dict, pack, str, textsAt } from '@brine/values';
import type { MasterCore } from '../core.ts';
import { withoutRequisites } from '../jobs/requisites.ts';

/** One answer holds at least one return, and no more than fit in this. The client asks again for the rest. */
const ANSWER_BYTES = 4 * 1024 * 1024;
const ANSWER_RETURNS = 250;

/** Hands out the jobs that wait for their minions, and tells what is known of a job on the master. */
export function serveDeliveries({ minionCommands, desk, store }: MasterCore): void {
  minionCommands.set('_due_jobs', {
    anonymous: false,
    run: (load, sender) =>
      sender.once(() => store.deliveries.take(sender.id, new Set(textsAt(load, 'open')), Date.now())),
  });
  desk.add('jobs.stored_returns', (question) => storedReturns(store, ...(question as [string, string[]])));
  desk.add('jobs.deliveries', async (jid) => {
    // If that cannot be stored, the job is not yet said to have expired.
    await store.deliveries.expire(str(jid), Date.now()).catch(() => {});
    const owed = await store.deliveries.of(str(jid));
    return new Dict(
      owed.map(({ minion, deadline, isTaken, isExpired }) => [
        minion,
        dict({ deadline, taken: isTaken, expired: isExpired }),
      ]),
    );
  });
}

async function storedReturns(store: Store, jid: string, minions: string[]): Promise<Dict[]> {
  const [job, wanted] = [await store.job(jid), new Set(minions)];
  const details = { jid, fun: job?.load.get('fun'), fun_args: job?.load.get('arg') };
  const returned = (await store.returnOutcomes(jid)).filter(({ minion }) => wanted.has(minion));
  const events: Dict[] = [];
  let bytes = 0;
  for (const { minion } of returned.slice(0, ANSWER_RETURNS)) {
    for (const { result } of await store.returns(jid, [minion])) {
      bytes += pack(result, 'exact').length;
      if (bytes > ANSWER_BYTES && events.length > 0) return events;
      events.push(dict({ id: minion, ...details }).update(withoutRequisites(result)));
    }
  }
  return events;
}
