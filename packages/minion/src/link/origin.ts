import type { Dict } from '@brine/values';

/** The key of a publication under which a minion notes who sent it. The journal keeps it. */
export const ORIGIN = 'brine_origin';

/** A copy of the publication as the master sent it. */
export function asPublished(publication: Dict): Dict {
  const copy = publication.copy();
  copy.delete(ORIGIN);
  return copy;
}
