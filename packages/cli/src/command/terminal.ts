import { isatty } from 'node:tty';
import { type Dict, truthy } from '@brine/values';
import { runsStates } from './detailed-exit.ts';
import type { Flag } from './flags.ts';

export const LIVE_PROGRESS_FLAG: Flag = {
  names: '--no-live-progress',
  key: 'live_progress',
  stores: false,
  help: 'On a terminal, do not show which state is running.',
};

/** Whether somebody watches a state run on a terminal that can redraw a line. */
export function wantsLiveProgress(opts: Dict, fun: unknown): boolean {
  const isAllowed = runsStates(fun) && truthy(opts.get('live_progress') ?? true) && process.env.TERM !== 'dumb';
  return isAllowed && isatty(1) && isatty(2);
}
