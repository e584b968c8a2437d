import { Dict, type Value } from '@brine/values';
import type { Program } from '../compile/compile.ts';
import { bit, type Step } from '../compile/step.ts';
import { hasFailed } from './results.ts';

/**
 * Whether a run counts as a success. A failure is forgiven when the states that handle it by `onfail`, with
 * `onfail_stop: False`, all succeed. As in Salt, a run with no states is not a success.
 */
export function runSucceeded(results: Dict, { steps }: Pick<Program, 'steps'>): boolean {
  const resultOf = (step: Step): unknown => (results.get(step.tag) as Dict | undefined)?.get('result');
  const isForgiven = (step: Step): boolean => {
    const handlers = step.neededBy.filter(
      (later) => later.low.get('onfail_stop') === false && (later.needs.get(step) ?? 0) & bit('onfail'),
    );
    return handlers.length > 0 && handlers.every((handler) => resultOf(handler) === true);
  };
  const forgiven = new Set(steps.filter((step) => resultOf(step) === false && isForgiven(step)).map(({ tag }) => tag));
  return (
    results.size > 0 && [...results].every(([tag, result]) => !hasFailed(result as Dict) || forgiven.has(tag as string))
  );
}

/** As `runSucceeded`, for results that come without their program, as a minion's do. They may be nested by host. */
export function resultsSucceeded(results: Value | undefined): boolean {
  if (!(results instanceof Dict) || results.size === 0) return false;
  const isGood = (entry: Dict): boolean => (entry.has('result') ? !hasFailed(entry) : resultsSucceeded(entry));
  // A refusal, such as that of a disabled highstate, is a dictionary without results.
  return results.values().every((entry) => entry instanceof Dict && isGood(entry));
}
