import { Dict, dictAt, repr, sequenceItems, str, type Value } from '@brine/values';
import type { MinionFacts } from './base.ts';
import { compileTarget } from './target.ts';

export interface TopOptions {
  readonly nodegroups?: Dict;
  /** Hears of each malformed target that Salt would pass over. It matches nothing. */
  warn(message: string): void;
}

/**
 * The items of every entry that matches, in one environment of a top file: SLS names, and dicts other than `match`
 * and `subfilter`. Order and duplicates are kept. Throws `TargetError` where Salt would fail too.
 */
export function selectFromTop(envTop: Dict, minion: MinionFacts, options: TopOptions): Value[] {
  return [...envTop].flatMap(([target, entry]) => {
    const items = sequenceItems(entry) ?? (entry === null ? [] : [entry]);
    if (!matchesTopEntry(target, items, minion, options)) return [];
    return items.flatMap((item): Value[] => {
      const subfilter = item instanceof Dict ? dictAt(item, 'subfilter') : undefined;
      if (subfilter) return selectFromTop(subfilter, minion, options);
      return isMatchOption(item) ? [] : [item];
    });
  });
}

/** Whether one entry of a top file matches. It is a compound target unless an item says `match: TYPE`. */
export function matchesTopEntry(
  target: Value,
  items: readonly Value[],
  minion: MinionFacts,
  options: TopOptions,
): boolean {
  const type = items.filter(isMatchOption).at(-1)?.get('match') ?? 'compound';
  const tolerate = (problem: string): void => options.warn(`In the top file's target ${repr(target)}: ${problem}`);
  return compileTarget(target, str(type), { nodegroups: options.nodegroups, tolerate }).matches(minion);
}

function isMatchOption(item: Value): item is Dict {
  return item instanceof Dict && item.has('match');
}
