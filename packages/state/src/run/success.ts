import type { Dict } from '@brine/values';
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
