import { type Acl, type AclCall, compileTarget } from '@brine/match';
import { splitArguments } from '@brine/runtime';
import { Dict, dictAt, listAt, sequenceItems, str } from '@brine/values';
import type { MasterCore } from '../core.ts';
import { targetOf } from '../jobs/targeting.ts';

/**
 * The publication to send if the rules allow it, and otherwise undefined. Publish it in the same turn of the loop,
 * so that its target still means the same minions. Throws `TargetError`.
 */
export function permittedJob(
  { opts, publisher, records }: Pick<MasterCore, 'opts' | 'publisher' | 'records'>,
  acl: Acl,
  publication: Dict,
): Dict | undefined {
  const calls = callsOf(publication);
  if (acl.allowsJob(calls, () => false)) return publication;
  const { minions } = publisher.audience(publication);
  const covers = (expression: string): boolean => {
    const target = compileTarget(expression, 'compound', { nodegroups: dictAt(opts, 'nodegroups') });
    return minions.every((id) => {
      const facts = target.needsData ? records.facts(id) : { id, grains: new Dict(), pillar: new Dict() };
      return facts !== undefined && target.matches(facts);
    });
  };
  if (!acl.allowsJob(calls, covers)) return undefined;
  // Minions match grains and pillar themselves, so others than those checked here could take the job as theirs.
  const isOpenEnded = minions.length > 0 && targetOf(opts, publication).needsData;
  return isOpenEnded ? publication.copy().set('tgt', minions).set('tgt_type', 'list') : publication;
}

export function callsOf(publication: Dict): AclCall[] {
  const [fun = null, arg = []] = [publication.get('fun'), listAt(publication, 'arg')];
  const several = sequenceItems(fun);
  if (!several) return [{ name: str(fun), ...splitArguments(arg) }];
  return several.map((name, index) => ({ name: str(name), ...splitArguments(sequenceItems(arg[index]) ?? []) }));
}
