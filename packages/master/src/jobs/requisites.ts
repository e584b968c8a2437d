import type { Dict } from '@brine/values';

/** A state run's requisites are stored with its result for the console's graph. Salt has no such key, so nothing else shows it. */
export function withoutRequisites(result: Dict): Dict {
  result.delete('requisites');
  return result;
}
