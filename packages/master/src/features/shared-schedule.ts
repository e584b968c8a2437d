import type { SchedulerOptions } from '@brine/schedule';
import { type Dict, str } from '@brine/values';
import type { Term } from '../duties/term.ts';

const KIND = 'schedule/turns';

/**
 * Keeps the time of each job's latest turn in a cluster's store, for the next holder to go on from. A run waits until its
 * turn is stored, so no turn is run twice.
 */
export async function shareTurns(
  term: Term,
  schedule: Dict,
  run: SchedulerOptions['run'],
): Promise<Pick<SchedulerOptions, 'run' | 'lastTurns' | 'onTurn'>> {
  const { documents } = term;
  const stored = await term.persist(() => documents.all<number>(KIND));
  const keys = schedule.keys().map(str);
  const lastTurns = term.isHandOver ? stored : new Map<string, number>();
  await term.persist(() =>
    Promise.all([
      ...keys.filter((key) => !lastTurns.has(key)).map((key) => documents.put(KIND, key, Date.now())),
      ...[...stored.keys()].filter((key) => !keys.includes(key)).map((key) => documents.remove(KIND, key)),
    ]),
  );
  const newest = new Map<string, number>();
  const writes = new Map<string, Promise<void>>();
  let latest: Promise<void> | undefined;
  return {
    lastTurns,
    onTurn(key, now) {
      newest.set(key, now);
      // The turns that come while the database is away share one write.
      latest = writes.get(key) ?? term.persist(() => documents.put(KIND, key, newest.get(key)));
      writes.set(key, latest);
      latest.catch(() => undefined).finally(() => writes.delete(key));
    },
    async run(job) {
      await latest;
      await run(job);
    },
  };
}
