import { sequenceItems } from '@brine/values';
import type { LocalClient } from './client.ts';
import type { Job, Patience } from './job.ts';

/** The same job for at most `count` minions, drawn at random from those that answer and have its functions. */
export async function narrowToSubset(client: LocalClient, job: Job, count: number, patience?: Patience): Promise<Job> {
  const wanted = [job.fun].flat();
  const { tgt, tgtType, delimiter } = job;
  const answers = await client.run({ tgt, tgtType, delimiter, fun: 'sys.list_functions', arg: wanted }, patience);
  const chosen = answers
    .filter(
      (answer) => answer.kind === 'returned' && wanted.every((name) => sequenceItems(answer.value)?.includes(name)),
    )
    .map(({ id }) => ({ id, lot: Math.random() }))
    .sort((a, b) => a.lot - b.lot)
    .slice(0, count);
  return { ...job, tgt: chosen.map(({ id }) => id), tgtType: 'list' };
}
