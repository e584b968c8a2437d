import { type Args, param } from '@brine/plugin';
import { Dict } from '@brine/values';
import { type AnyRunner, defineRunner, type RunnerContext } from './context.ts';
import { type CachedKind, forgetData, type KnownMinion, knownMinions } from './minions.ts';

const TARGET = { tgt: param.value(null), tgt_type: param.text('glob') };

function targeted(context: RunnerContext, { tgt, tgt_type }: Args<typeof TARGET>): KnownMinion[] {
  return tgt === null ? knownMinions(context) : knownMinions(context, tgt, tgt_type);
}

function showing(kind: CachedKind, tgt: typeof TARGET.tgt): AnyRunner {
  return defineRunner({
    name: `cache.${kind}`,
    doc: `Shows the ${kind} that the master has cached for the minions of a target.`,
    params: { ...TARGET, tgt, kwargs: param.ignoredKeywords() },
    run: (context, args) => new Dict(targeted(context, args).map((minion) => [minion.id, minion[kind]])),
  });
}

function clearing(name: string, kinds: readonly CachedKind[]): AnyRunner {
  return defineRunner({
    name: `cache.clear_${name}`,
    doc: `Drops what the master has cached for the minions of a target: ${kinds.join(', ')}. Without a target it does nothing.`,
    params: TARGET,
    run(context, args) {
      if (args.tgt === null) return false;
      const minions = targeted(context, args);
      for (const kind of kinds) forgetData(context, minions, kind);
      return true;
    },
  });
}

export const cacheRunners = [
  showing('grains', param.value()),
  showing('pillar', TARGET.tgt),
  showing('mine', TARGET.tgt),
  clearing('grains', ['grains']),
  clearing('pillar', ['pillar']),
  clearing('mine', ['mine']),
  clearing('all', ['grains', 'pillar', 'mine']),
];
