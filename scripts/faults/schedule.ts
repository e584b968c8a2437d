import { setTimeout as delay } from 'node:timers/promises';
import type { Fault } from './faults.ts';
import type { History } from './history.ts';
import type { Random } from './random.ts';
import type { Topology } from './topology.ts';

export interface Pace {
  readonly meanPauseMs: number;
  /** The least and the most that a fault usually lasts. */
  readonly usualMs: readonly [number, number];
}

const BRISK: Pace = { meanPauseMs: 300, usualMs: [300, 3000] };
/** Longer than it takes for heartbeats to give a peer up. */
const LONG = { ms: [20_000, 45_000], chance: 0.01, leastFaultsLeft: 100 } as const;

/**
 * Starts faults at random moments, without waiting for earlier ones to end, until `count` have hit something.
 * Resolves when all are healed. The seed fixes each attempt; which of them hit depends on timing.
 */
export async function inflictFaults(
  faults: readonly Fault[],
  count: number,
  topology: Topology,
  history: History,
  seeded: Random,
  { meanPauseMs, usualMs } = BRISK,
): Promise<void> {
  const choices = faults.flatMap((fault) =>
    (['masters', 'minions', 'databases'] as const).flatMap((role) =>
      Array.from({ length: fault.weights[role] ?? 0 }, () => ({ fault, daemons: topology[role] })),
    ),
  );
  const underWay = new Map<string, Promise<void>>();
  let hits = 0;
  for (let id = 0; hits < count; id++) {
    const random = seeded.fork(id);
    const { fault, daemons } = random.pick(choices);
    const daemon = random.pick(daemons);
    const isLong = random.chance(LONG.chance) && count - hits >= LONG.leastFaultsLeft;
    const [least, most] = isLong ? LONG.ms : usualMs;
    const [lastsMs, pauseMs] = [random.between(least, most), random.between(0, 2 * meanPauseMs)];
    const last = async (): Promise<void> => {
      if (++hits % 100 === 0) console.error(`${hits} faults`);
      history.add({ type: 'fault', id, kind: fault.kind, host: daemon.host.name });
      await delay(lastsMs);
      history.add({ type: 'healed', id });
    };
    const slot = `${daemon.host.name} ${fault.group ?? fault.kind}`;
    if (!underWay.has(slot)) {
      underWay.set(
        slot,
        fault.inflict({ daemon, random, history, last }).finally(() => underWay.delete(slot)),
      );
    }
    await delay(pauseMs);
  }
  await Promise.all(underWay.values());
}
