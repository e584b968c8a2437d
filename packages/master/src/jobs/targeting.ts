import { compileTarget, isQuickTarget, matchWithinLimit, type Target } from '@brine/match';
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

/** The minions that should answer, judging by what they last told the master. Throws `TargetError`. */
export function audienceOf(opts: Dict, publication: Dict, ids: string[], records: MinionRecords | undefined): Audience {
  const empty = new Dict();
  let latest: string | undefined;
  const isTargeted = (target: Target, id: string): boolean => {
    latest = id;
    if (!target.needsData) return target.matches({ id, grains: empty, pillar: empty });
    // Without a cache of minion data, anyone may match.
    if (!records) return true;
    const facts = records.facts(id);
    return facts !== undefined && target.matches(facts);
  };
  const select = (): string[] => {
    const target = targetOf(opts, publication);
    return ids.filter((id) => isTargeted(target, id));
  };
  const isQuick = isQuickTarget(publication.get('tgt') ?? null, textAt(publication, 'tgt_type') ?? 'glob');
  // One minion's grains can be what makes a target slow.
  const minions = isQuick ? select() : matchWithinLimit(select, () => `the target${latest ? `, at ${latest},` : ''}`);
  const found = new Set(minions);
  const listed = publication.get('tgt_type') === 'list' ? listedIds(publication.get('tgt') ?? []) : [];
  return { minions, missing: listed.filter((id) => !found.has(id)) };
}

function listedIds(target: Value): string[] {
  return sequenceItems(target)?.map(str) ?? str(target).split(',').filter(Boolean);
}
