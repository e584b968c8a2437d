import { Dict } from '@brine/values';
import type { Sensor, SensorScope, WorkerBeacon } from './beacon.ts';

/** Keeps a beacon's memory in the daemon, so that any worker can make the next poll, and none need stay. */
export function workerSensor(
  beacon: WorkerBeacon,
  settings: Dict,
  { watchStateRuns }: SensorScope,
  pollInWorker: (memory: Dict) => Promise<[events: Dict[], memory: Dict]>,
): Sensor {
  let memory = new Dict();
  return {
    async poll() {
      if (await beacon.hasNoNews?.(settings, memory)) return [];
      const metStateRun = watchStateRuns?.();
      const [events, newMemory] = await pollInWorker(memory);
      // It may have seen a service in the middle of its restart.
      if (metStateRun?.()) return [];
      memory = newMemory;
      return events;
    },
  };
}
