import { asPyError, failedCall, resultToValue } from '@brine/runtime';
import type { Value } from '@brine/values';
import type { MinionCore } from '../core.ts';
import { ORPHAN_SERVICE } from '../durable/in-worker.ts';

/** Takes over the jobs of an earlier daemon: answers those that still run, and delivers their results. */
export function adoptOrphans({ desk, workshop, jobs, ready }: MinionCore): void {
  desk.add(ORPHAN_SERVICE, async (question) => {
    const [name, argument] = question as [string, Value];
    await ready;
    try {
      const service = workshop.services[name];
      if (!service) throw new Error(`This minion has no service named ${name}`);
      return resultToValue({ value: await service(argument), retcode: 0, success: true });
    } catch (error) {
      return resultToValue(failedCall(asPyError(error)));
    }
  });
  jobs.recover();
}
