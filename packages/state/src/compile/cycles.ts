import { type Dict, dict, formatPosition, repr } from '@brine/values';
import { field } from '../high.ts';
import type { Problems } from '../problems.ts';
import { kindsIn, type Step } from './step.ts';

/** One cycle from each knot in the graph. In a cycle, each step is needed by the next, and the last by the first. */
export function findCycles(steps: readonly Step[]): Step[][] {
  const cycles: Step[][] = [];
  const visited = new Set<Step>();
  const onPath = new Set<Step>();
  for (const start of steps) {
    const path = visited.has(start) ? [] : [{ step: start, next: 0 }];
    for (let top = path.at(-1); top; top = path.at(-1)) {
      if (top.next === 0) onPath.add(top.step);
      visited.add(top.step);
      const later = top.step.neededBy[top.next++];
      if (!later) {
        onPath.delete(top.step);
        path.pop();
      } else if (onPath.has(later)) {
        cycles.push(path.slice(path.findLastIndex(({ step }) => step === later)).map(({ step }) => step));
        // Further cycles through the same steps are most likely the same mistake.
        onPath.clear();
      } else if (!visited.has(later)) path.push({ step: later, next: 0 });
    }
  }
  return cycles;
}

export function reportCycle(cycle: readonly Step[], problems: Problems): void {
  const links = cycle.map((earlier, index) => {
    const later = cycle[(index + 1) % cycle.length] as Step;
    const kind = kindsIn(later.needs.get(earlier) ?? 0)[0] ?? 'require';
    // The target of a `prereq` requires the state that names it.
    return {
      earlier: earlier.low,
      later: later.low,
      kind: kind === 'require' && !later.low.has(kind) ? 'prereq' : kind,
    };
  });
  const inSaltsWords = links.map(({ earlier, later, kind }) => `(${identify(later)}, '${kind}', ${identify(earlier)})`);
  const lines = links.toReversed().map(({ earlier, later, kind }) => {
    const position = problems.position(problems.siteOf(later, later.get('__id__') ?? null));
    return `${position ? `${formatPosition(position)}: ` : ''}${title(later)} waits for ${title(earlier)} (${kind})`;
  });
  problems.add([`Recursive requisites were found: ${inSaltsWords.join(', ')}`, ...lines].join('\n'));
}

function identify(low: Dict): string {
  const [id, name] = [low.get('__id__'), low.get('name')];
  return repr(dict({ SLS: low.get('__sls__') ?? null, ID: id, NAME: id === name ? undefined : name }));
}

function title(low: Dict): string {
  return `'${field(low, 'state')}: ${field(low, '__id__')}'`;
}
