import { Dict, dictAt, listAt, str, textAt, textsAt, truthy, type Value } from '@brine/values';
import type { StateResult } from '../shapes.ts';
import { readable, shortened } from '../text.ts';

/** The states of what `state.plan` returned. Undefined for any other result. */
export function plannedStatesIn(value: Value): Dict[] | undefined {
  const isPlan = value instanceof Dict && value.has('plan') && dictAt(value, 'summary') !== undefined;
  return isPlan ? listAt(value, 'states')?.filter((state) => state instanceof Dict) : undefined;
}

/** Takes the diffs out of changes, those of each file of a folder included. */
function splitDiffs(name: string, changes: Dict, diffs: Map<string, string>): Dict {
  const rest = new Dict();
  for (const [key, value] of changes) {
    const inner = value instanceof Dict && truthy(value) ? splitDiffs(str(key), value, diffs) : undefined;
    if (key === 'diff' && typeof value === 'string') diffs.set(name, value);
    else if (!inner || inner.size > 0) rest.set(key, inner ?? value);
  }
  return rest;
}

export function describePlanned(state: Dict): StateResult {
  const [name, unknown, triggers] = [
    str(state.get('name') ?? ''),
    textAt(state, 'unknown'),
    textsAt(state, 'triggered_by'),
  ];
  const diffs = new Map<string, string>();
  const changes = splitDiffs(name, dictAt(state, 'changes') ?? new Dict(), diffs);
  for (const [path, diff] of dictAt(state, 'diffs') ?? []) diffs.set(str(path), str(diff));
  const texts = [...diffs].map(
    ([path, diff]) => `${path === name ? '' : `@@ ${path}\n`}${diff.replace(/^--- ?\n\+\+\+ ?\n|\n$/g, '')}\n`,
  );
  const remarks = [
    triggers.length > 0 && `Set off by: ${triggers.join(', ')}`,
    unknown && `Cannot be known: ${unknown}`,
  ];
  return {
    id: str(state.get('id') ?? ''),
    name,
    fun: textAt(state, 'function') ?? '',
    sls: textAt(state, 'sls') ?? '',
    outcome: state.get('action') === 'fail' ? 'would fail' : unknown ? 'unknown' : 'would change',
    comment: [readable(state.get('comment') ?? ''), ...remarks].filter(Boolean).join('\n'),
    ms: null,
    diff: texts.length > 0 ? shortened(texts.join('')) : null,
    changes: truthy(changes) ? readable(changes) : null,
  };
}
