import { type Acl, type AclCall, compileTarget } from '@brine/match';
import { splitArguments } from '@brine/runtime';
import { Dict, dictAt, listAt, sequenceItems, str, textAt, truthy } from '@brine/values';
import type { MasterCore } from '../core.ts';
import { targetOf } from '../jobs/targeting.ts';

/** A returner's settings name files to write and to mail, and servers to give its password to. So they need a rule. */
const RETURNER_SETTINGS = '--return_kwargs';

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
  if (calls.length > 0 && publication.has('ret_kwargs')) {
    calls.push({ name: RETURNER_SETTINGS, args: [], kwargs: dictAt(publication, 'ret_kwargs') ?? new Dict() });
  }
  if (acl.allowsJob(calls, () => false)) return publication;
  const audience = publisher.audience(publication);
  // Below a syndic, the target may mean minions that are not known here. Only those that it lists can be checked.
  const hasSyndics = truthy(opts.get('order_masters'));
  const minions = hasSyndics ? [...audience.minions, ...audience.missing] : audience.minions;
  if (hasSyndics && minions.length === 0) return undefined;
  const covers = (expression: string): boolean => {
    const target = compileTarget(expression, 'compound', { nodegroups: dictAt(opts, 'nodegroups') });
    return minions.every((id) => {
      const facts = target.needsData ? records.facts(id) : { id, grains: new Dict(), pillar: new Dict() };
      return facts !== undefined && target.matches(facts);
    });
  };
  if (!acl.allowsJob(calls, covers)) return undefined;
  // Minions match grains and pillar themselves, so others than those checked here could take the job as theirs.
  const isOpenEnded = minions.length > 0 && (hasSyndics || targetOf(opts, publication).needsData);
  return isOpenEnded ? publication.copy().set('tgt', minions).set('tgt_type', 'list') : publication;
}

/** What a client sends to learn whether a job still runs, which needs no rule. Undefined for anything else. */
export function statusQuery(publication: Dict): Dict | undefined {
  // Any other target would tell which minions' grains or pillar fit it.
  const isById = ['list', 'glob'].includes(textAt(publication, 'tgt_type') ?? '');
  if (publication.get('fun') !== 'saltutil.find_job' || !isById) return undefined;
  // Salt's client repeats the job's own.
  return new Dict([...publication].filter(([key]) => key !== 'ret_kwargs'));
}

export function callsOf(publication: Dict): AclCall[] {
  const [fun = null, arg = []] = [publication.get('fun'), listAt(publication, 'arg')];
  const several = sequenceItems(fun);
  if (!several) return [{ name: str(fun), ...splitArguments(arg) }];
  return several.map((name, index) => ({ name: str(name), ...splitArguments(sequenceItems(arg[index]) ?? []) }));
}
