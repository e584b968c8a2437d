import { parseSpan } from '@brine/host';
import { InvocationError, param } from '@brine/plugin';
import { Dict, dict, str, type Value } from '@brine/values';
import { defineRunner } from '../context.ts';
import { knownMinions } from '../minions.ts';
import { epochSeconds, HEALTH_DOCUMENTS, type StateFailure, splitStateKey } from './records.ts';

function secondsIn(span: Value): number {
  const seconds = parseSpan(str(span));
  if (seconds === undefined)
    throw new InvocationError(`since must be a span such as 90m, 12h or 7d, not '${str(span)}'`);
  return seconds;
}

function heading({ key, fun, scope, sls }: StateFailure): Dict {
  const state = splitStateKey(key);
  return dict({ state: state?.id ?? null, function: state?.fun ?? fun, name: state?.name ?? scope, sls });
}

export const jobFailures = defineRunner({
  name: 'jobs.failures',
  doc: 'Lists the states that have failed within `since`, such as `90m`, `12h` or `7d`: on which minions, with which comment, and when each last passed. Without `since`, lists those that are still failing. `state` is None for a run that did not compile.',
  params: { since: param.value(null), tgt: param.value(null), tgt_type: param.text('glob') },
  outputter: 'failures',
  run(context, { since, tgt, tgt_type }) {
    const from = since === null ? undefined : epochSeconds() - secondsIn(since);
    const targeted = tgt === null ? undefined : new Set(knownMinions(context, tgt, tgt_type).map(({ id }) => id));
    const groups = new Map<string, { heading: Dict; minions: Dict; open: number }>();
    for (const [id, failures] of context.documents<StateFailure[]>(HEALTH_DOCUMENTS.failures)) {
      if (targeted && !targeted.has(id)) continue;
      for (const failure of failures.filter(({ isOpen, failedAt }) =>
        from === undefined ? isOpen : failedAt >= from,
      )) {
        const { key, scope, comment, jid, failedAt, lastPassed, isOpen } = failure;
        const group = groups.get(key || scope) ?? { heading: heading(failure), minions: new Dict(), open: 0 };
        groups.set(key || scope, group);
        group.minions.set(
          id,
          dict({ comment, jid, failed_at: failedAt, last_passed: lastPassed, still_failing: isOpen }),
        );
        if (isOpen) group.open++;
      }
    }
    if (groups.size > 0) context.flagProblem();
    return [...groups.values()]
      .sort((a, b) => b.open - a.open || b.minions.size - a.minions.size)
      .map((group) => group.heading.set('minions', group.minions));
  },
});
