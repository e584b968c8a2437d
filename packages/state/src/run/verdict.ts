import { type Dict, truthy } from '@brine/values';
import { bit, type Step } from '../compile/step.ts';
import { REQUISITES, type Requisite } from '../keywords.ts';
import { hasChanges, hasFailed } from './results.ts';

/** Why a step does not run, although nothing that it needs has failed. */
export type Excuse = 'nothing to prepare' | 'nothing failed' | 'nothing changed' | 'changes do not count';

/** What a step's requisites make of it. */
export type Verdict = 'run' | 'react' | 'run without reacting' | 'requisite failed' | Excuse;

/** Judges a step by the results of all that it needs. */
export function judge(step: Step, resultOf: (needed: Step) => Dict): Verdict {
  let present = 0;
  for (const kinds of step.needs.values()) present |= kinds;
  const results = (...kinds: Requisite[]): Dict[] => {
    const wanted = kinds.reduce((set, kind) => set | bit(kind), 0);
    return present & wanted ? step.needed(wanted).map(resultOf) : [];
  };

  if (results('require', 'watch', 'prereq').some(hasFailed)) return 'requisite failed';
  if (noneHeld(results('require_any')) || noneHeld(results('watch_any'))) return 'requisite failed';

  const forecasts = results('prereq');
  const observed = results('onchanges', 'onchanges_any');
  const changed = observed.some(hasChangedWell);
  const triggered = results('watch', 'watch_any').some(hasChangedWell);
  // A state sets `skip_req` when its change is one that it was told to ignore, such as white space.
  if (results(...REQUISITES).some((result) => truthy(result.get('skip_req')))) {
    if (changed || forecasts.some(wouldChange)) return 'changes do not count';
    if (triggered) return 'run without reacting';
  }
  if (!forecasts.every(wouldChange)) return forecasts.some(wouldChange) ? 'run' : 'nothing to prepare';

  const unharmed =
    noneFailed(results('onfail')) || noneFailed(results('onfail_any')) || results('onfail_all').some(hasSucceeded);
  if (unharmed && !changed) return 'nothing failed';
  if (observed.length > 0 && !changed) return 'nothing changed';
  if (triggered) return 'react';
  return unharmed ? 'nothing failed' : 'run';
}

function hasChangedWell(result: Dict): boolean {
  return !hasFailed(result) && hasChanges(result);
}

function hasRun(result: Dict): boolean {
  return truthy(result.get('__state_ran__') ?? true);
}

function hasSucceeded(result: Dict): boolean {
  return result.get('result') === true;
}

function wouldChange(result: Dict): boolean {
  return result.get('result') === null;
}

/** A state that was passed over neither fails an `_any` requisite nor meets it. */
function noneHeld(results: Dict[]): boolean {
  return results.some(hasFailed) && !results.some((result) => !hasFailed(result) && hasRun(result));
}

/** Beside a success, a state that failed only because its own requisite did does not set off `onfail`. */
function noneFailed(results: Dict[]): boolean {
  return results.some(hasSucceeded) && !results.some((result) => !hasSucceeded(result) && hasRun(result));
}
