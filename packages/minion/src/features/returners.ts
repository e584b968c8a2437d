import type { MinionCore } from '../core.ts';
import { RESUME_SERVICE } from '../returners.ts';

/** Delivers what an earlier run, or `salt-call`, left in the returners' spool. */
export function resumeReturners({ returners, desk, ready, inBackground }: MinionCore): void {
  desk.add(RESUME_SERVICE, () => returners.resume().then(() => null));
  inBackground(
    'resume the returners',
    ready.then(() => returners.start()),
  );
}
