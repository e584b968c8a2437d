import { Dict, deepCopy, deepUpdate, fnmatch, PyError, str, traverse, truthy, type Value } from '@brine/values';

export interface FilterRequest {
  readonly lookup_dict: Dict;
  /** The path, within the data, of the value that selects an entry. */
  readonly key: Value;
  readonly merge: Value;
  readonly default: Value;
  readonly base: Value;
}

/**
 * The core of `grains.filter_by` and `pillar.filter_by`. As in Salt, `merge` changes the chosen entry in place when
 * there is no `base`: map files rely on that.
 */
export function filterBy(
  data: Dict,
  { lookup_dict: table, key, merge, default: fallback, base }: FilterRequest,
): Value {
  const found = traverse(data, key);
  const candidates = found === undefined || Array.isArray(found) ? (found ?? []) : [found];
  const entryFor = (candidate: Value): Value =>
    [...table].find(([pattern]) => fnmatch(str(candidate), str(pattern)))?.[1] ?? null;
  let chosen = candidates.map(entryFor).find((entry) => entry !== null) ?? table.get(fallback) ?? null;

  const underlay = truthy(base) ? table.get(base) : undefined;
  if (chosen !== null && underlay instanceof Dict) {
    if (!(chosen instanceof Dict)) throw misuse('default and look-up values must both be dictionaries.');
    chosen = deepUpdate(deepCopy(underlay), chosen);
  }
  chosen ??= underlay ?? null;

  if (!truthy(merge)) return chosen;
  if (!(merge instanceof Dict)) throw misuse('merge argument must be a dictionary.');
  if (chosen === null) return merge;
  if (!(chosen instanceof Dict))
    throw new PyError('TypeError', 'Cannot update using non-dict types in dictupdate.update()');
  return deepUpdate(chosen, deepCopy(merge));
}

function misuse(problem: string): PyError {
  return new PyError('SaltException', `filter_by ${problem}`);
}
