import { compileTarget } from '@brine/match';
import { type Context, param } from '@brine/plugin';
import { Dict, dictAt, str } from '@brine/values';
import { defineSource } from '../source.ts';

/** The names of the master's nodegroups that the minion is in, as configured. */
export function nodegroupsOf({ opts, grains, pillar }: Context, id: string): string[] {
  const groups = dictAt(opts, 'nodegroups') ?? new Dict();
  return groups
    .keys()
    .map(str)
    .filter((name) => compileTarget(name, 'nodegroup', { nodegroups: groups }).matches({ id, grains, pillar }));
}

export const nodegroups = defineSource(
  'nodegroups',
  { pillar_name: param.text('nodegroups') },
  (context, { pillar_name }, { minionId }) => new Dict([[pillar_name, nodegroupsOf(context, minionId)]]),
);
