import type { Context } from '@brine/plugin';
import { type Dict, deepCopy, includes } from '@brine/values';
import type { Step } from '../compile/step.ts';
import { appendTo, field, functionOf } from '../high.ts';
import { option } from '../options.ts';

/** A state with one of these decides for itself whether and how it runs, so no other may do its work. */
const SELF_DECIDING = ['onlyif', 'unless', 'creates', 'parallel', '__prereq__'];

/** Lets a state do the work of later states of its module in one go, as `state_aggregate` asks. */
export class Aggregator {
  private readonly context: Context;
  private readonly waiting = new Map<string, Step[]>();
  private readonly open = new Set<Step>();

  constructor(context: Context, steps: readonly Step[]) {
    this.context = context;
    for (const step of steps) {
      if (!this.isAggregating(step.low)) continue;
      appendTo(this.waiting, field(step.low, 'state'), step);
      this.open.add(step);
    }
  }

  /** The chunk to call for a step that is about to run. `isFree` tells whether a later step's requisites are met. */
  chunkFor(step: Step, isFree: (later: Step) => boolean): Dict {
    if (!this.open.delete(step)) return step.low;
    const module = field(step.low, 'state');
    const later = (this.waiting.get(module) ?? []).filter((other) => this.open.has(other));
    this.waiting.set(module, later);
    const offered = new Map(later.filter(isFree).map((other) => [other.low, other]));
    if (offered.size === 0) return step.low;
    const low = deepCopy(step.low);
    for (const taken of this.context.states.get(functionOf(low))?.aggregate?.(low, [...offered.keys()]) ?? []) {
      this.open.delete(offered.get(taken) as Step);
    }
    return low;
  }

  private isAggregating(low: Dict): boolean {
    const wanted = low.get('aggregate') ?? option(this.context, 'state_aggregate');
    if (wanted !== true && !(Array.isArray(wanted) && includes(wanted, field(low, 'state')))) return false;
    return Boolean(this.context.states.get(functionOf(low))?.aggregate) && !SELF_DECIDING.some((key) => low.has(key));
  }
}
