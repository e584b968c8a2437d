import { statSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Dict, textAt, textsAt } from '@brine/values';

// A state run can begin and end between two looks at the running jobs, so each one touches a file as it ends. The
// file exists only on a minion that has wanted to know.

const markerPath = (opts: Dict): string => join(textAt(opts, 'cachedir') ?? '', 'state_run_ended');

export function isStateRun(publication: Dict): boolean {
  return textsAt(publication, 'fun').some((name) => name.startsWith('state.') && name !== 'state.event');
}

export function markStateRunEnded(opts: Dict): void {
  try {
    utimesSync(markerPath(opts), new Date(), new Date());
  } catch {
    // Nobody is watching.
  }
}

export function lastStateRunEnd(opts: Dict): number {
  if (!statSync(markerPath(opts), { throwIfNoEntry: false })) writeFileSync(markerPath(opts), '');
  return statSync(markerPath(opts)).mtimeMs;
}
