import { destinationsOf } from '@brine/returners';
import { RESUME_SERVICE } from '@brine/runtime';
import { type Dict, truthy } from '@brine/values';
import type { MinionCore } from '../core.ts';

/** Delivers what an earlier run, or `salt-call`, left in the returners' spool. */
export function resumeReturners({ opts, returners, desk, ready, inBackground }: MinionCore): void {
  desk.add(RESUME_SERVICE, () => returners.resume().then(() => null));
  desk.add('returners.send', async (request) => {
    await returners.send((request as Dict).get('result') as Dict, destinationsOf(opts, request as Dict));
    return null;
  });
  desk.add('returners.query', (question) => returners.query(question as Dict));
  // Jobs that run without a master must not wait for one to reach their returners.
  const isDue = truthy(opts.get('scheduler_before_connect')) ? Promise.resolve() : ready;
  inBackground(
    'resume the returners',
    isDue.then(() => returners.start()),
  );
}
