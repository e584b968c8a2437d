import { compileTarget, type Target } from '@brine/match';
import { Dict, dictAt, sequenceItems, str, textAt, type Value } from '@brine/values';
import type { MinionRecords } from '../minion-records.ts';

export interface Audience {
  readonly minions: string[];
  /** Ids in a list target that have no accepted key. */
  readonly missing: string[];
}

/** Compiles the `tgt` of a publication. Throws `TargetError`. */
export function targetOf(opts: Dict, publication: Dict): Target {
  return compileTarget(publication.get('tgt') ?? null, textAt(publication, 'tgt_type') ?? 'glob', {
    delimiter: textAt(publication, 'delimiter'),
    nodegroups: dictAt(opts, 'nodegroups'),
  });
}

/** The minions that should answer, judging by what they last told the master. */
export function audienceOf(
  publication: Dict,
  target: Target,
  ids: string[],
  records: MinionRecords | undefined,
): Audience {
  const empty = new Dict();
  const minions = ids.filter((id) => {
    if (!target.needsData) return target.matches({ id, grains: empty, pillar: empty });
    // Without a cache of minion data, anyone may match.
    if (!records) return true;
    const facts = records.facts(id);
    return facts !== undefined && target.matches(facts);
  });
  const found = new Set(minions);
  const listed = publication.get('tgt_type') === 'list' ? listedIds(publication.get('tgt') ?? []) : [];
  return { minions, missing: listed.filter((id) => !found.has(id)) };
}

function listedIds(target: Value): string[] {
  return sequenceItems(target)?.map(str) ?? str(target).split(',').filter(Boolean);
}
