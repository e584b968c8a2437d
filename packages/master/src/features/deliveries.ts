import { Dict, dict, str, textsAt } from '@brine/values';
import type { MasterCore } from '../core.ts';

/** Hands out the jobs that wait for their minions, and tells what is known of a job on the master. */
export function serveDeliveries({ minionCommands, desk, store }: MasterCore): void {
  minionCommands.set('_due_jobs', {
    anonymous: false,
    run: (load, sender) =>
      sender.once(() => store.deliveries.take(sender.id, new Set(textsAt(load, 'open')), Date.now())),
  });
  desk.add('jobs.stored_returns', async (question) => {
    const [jid, minions] = question as [string, string[]];
    const [job, returns] = [await store.job(jid), await store.returns(jid, minions)];
    const details = { jid, fun: job?.load.get('fun'), fun_args: job?.load.get('arg') };
    return returns.map(({ minion, result }) => dict({ id: minion, ...details }).update(result));
  });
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
