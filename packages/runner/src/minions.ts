import { compileTarget, TargetError } from '@brine/match';
import { InvocationError } from '@brine/plugin';
import { Dict, dictAt, type Value } from '@brine/values';
import type { RunnerContext } from './context.ts';
import { keyStoreOf } from './wheel/key.ts';

export interface KnownMinion {
  readonly id: string;
  /** As last sent to the master; empty if they never were. */
  readonly grains: Dict;
  readonly pillar: Dict;
  readonly mine: Dict;
}

export type CachedKind = 'grains' | 'pillar' | 'mine';

/** The accepted minions that fit a target, judging by what the master has cached. */
export function knownMinions(context: RunnerContext, tgt: Value = '*', type = 'glob'): KnownMinion[] {
  const data = context.minionData();
  const minions = keyStoreOf(context)
    .list('accepted')
    .map((id) => {
      const cached = dictAt(data, id) ?? new Dict();
      const part = (kind: CachedKind): Dict => dictAt(cached, kind) ?? new Dict();
      return { id, grains: part('grains'), pillar: part('pillar'), mine: part('mine') };
    });
  return fittingTarget(context, minions, tgt, type);
}

export function fittingTarget<M extends Omit<KnownMinion, 'mine'>>(
  context: RunnerContext,
  minions: readonly M[],
  tgt: Value,
  type: string,
): M[] {
  try {
    return minions.filter(compileTarget(tgt, type, { nodegroups: dictAt(context.opts, 'nodegroups') }).matches);
  } catch (error) {
    throw error instanceof TargetError ? new InvocationError(error.message) : error;
  }
}

/** Drops one kind of data that the running master has cached of these minions. */
export function forgetData(context: RunnerContext, minions: readonly KnownMinion[], kind: CachedKind): void {
  context.ask('minions.forget', [minions.map(({ id }) => id), kind]);
}
