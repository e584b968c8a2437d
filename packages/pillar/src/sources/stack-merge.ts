import { Dict, includes, type Value } from '@brine/values';
import { SourceFailure } from '../source.ts';

/** A dict names its strategy under this key, and a list in a first item that has it. */
const MARK = '__';
const STRATEGIES = ['merge-last', 'merge-first', 'overwrite', 'remove'] as const;
type Strategy = (typeof STRATEGIES)[number];

/** Merges a layer over what is stacked so far. It may change and reuse both. */
export function stackOver(below: Dict, layer: Dict): Dict {
  const strategy = strategyOf(layer.pop(MARK));
  if (strategy === 'overwrite') return unmarked(layer);
  for (const [key, value] of layer) {
    const old = below.get(key);
    if (strategy === 'remove') below.delete(key);
    else if (old === undefined) below.set(key, unmarked(value));
    else below.set(key, strategy === 'merge-first' ? combine(unmarked(value), old) : combine(old, value));
  }
  return below;
}

function combine(weaker: Value, stronger: Value): Value {
  if (weaker instanceof Dict && stronger instanceof Dict) return stackOver(weaker, stronger);
  if (!Array.isArray(weaker) || !Array.isArray(stronger)) return unmarked(stronger);
  const strategy = strategyOf(markOfList(stronger));
  const items = unmarked(stronger);
  if (strategy === 'remove') return weaker.filter((item) => !includes(items, item));
  if (strategy === 'overwrite') return items;
  return strategy === 'merge-first' ? [...items, ...weaker] : [...weaker, ...items];
}

function markOfList([first]: Value[]): Value | undefined {
  return first instanceof Dict ? first.get(MARK) : undefined;
}

function strategyOf(mark: Value = 'merge-last'): Strategy {
  const strategy = STRATEGIES.find((name) => name === mark);
  if (!strategy) throw new SourceFailure(`a merging strategy is not one of ${STRATEGIES.join(', ')}`);
  return strategy;
}

function unmarked<T extends Value>(value: T): T {
  if (Array.isArray(value)) return (markOfList(value) === undefined ? value : value.slice(1)) as T;
  if (!(value instanceof Dict)) return value;
  return new Dict(
    [...(value as Dict)].flatMap(([key, member]): [Value, Value][] => (key === MARK ? [] : [[key, unmarked(member)]])),
  ) as T;
}
