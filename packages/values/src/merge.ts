import { includes } from './compare.ts';
import { deepCopy } from './convert.ts';
import { Dict, PyError, type Value } from './model.ts';

/** Merges `source` into `target` in place, descending into dicts. Lists are replaced unless `mergeLists`. */
export function deepUpdate(target: Dict, source: Dict, mergeLists = false): Dict {
  for (const [key, incoming] of source) {
    const existing = target.get(key);
    if (existing instanceof Dict && incoming instanceof Dict) {
      deepUpdate(existing, incoming, mergeLists);
    } else if (mergeLists && Array.isArray(existing) && Array.isArray(incoming)) {
      target.set(key, [...deepCopy(existing), ...incoming.filter((item) => !includes(existing, item))]);
    } else {
      target.set(key, incoming);
    }
  }
  return target;
}

/** Merges two dicts into a new one by a strategy of `pillar_source_merging_strategy`. */
export function merge(base: Dict, overlay: Dict, strategy = 'smart', mergeLists = false): Dict {
  switch (strategy) {
    case 'smart':
    case 'recurse':
      return deepUpdate(deepCopy(base), overlay, mergeLists);
    case 'none':
      return deepUpdate(deepCopy(base), overlay);
    case 'overwrite':
      return deepCopy(base).update(overlay);
    case 'list':
      return new Dict(
        [...base].map(([key, value]) => [key, overlay.has(key) ? [value, overlay.get(key) as Value] : value]),
      );
    default:
      throw new PyError('ValueError', `Unknown merge strategy '${strategy}': use recurse, overwrite, list or none`);
  }
}
