import type { Dict } from '@brine/values';
import { tagOf } from '../high.ts';
import { REQUISITES, type Requisite } from '../keywords.ts';

/** A set of requisites, one bit for each, in the order of `REQUISITES`. */
export type RequisiteSet = number;

const BITS = new Map(REQUISITES.map((kind, index) => [kind, 1 << index]));

export function bit(kind: Requisite): RequisiteSet {
  return BITS.get(kind) as RequisiteSet;
}

export function kindsIn(set: RequisiteSet): Requisite[] {
  return REQUISITES.filter((kind) => set & bit(kind));
}

/** A node of the requisite graph: running a chunk or, for the target of a `prereq`, trying it in a dry run first. */
export class Step {
  readonly tag: string;
  readonly low: Dict;
  readonly isForecast: boolean;
  /** The steps that come first, and by which requisites. */
  readonly needs = new Map<Step, RequisiteSet>();
  readonly neededBy: Step[] = [];
  /** The dry run of this step, if a `prereq` asks for one. */
  forecast: Step | undefined;

  constructor(low: Dict, isForecast = false) {
    this.tag = tagOf(low);
    this.low = low;
    this.isForecast = isForecast;
  }

  need(earlier: Step, kinds: RequisiteSet): void {
    const known = this.needs.get(earlier);
    if (known === undefined) earlier.neededBy.push(this);
    this.needs.set(earlier, (known ?? 0) | kinds);
  }

  /** The steps that this one names by any of `kinds`. */
  needed(kinds: RequisiteSet): Step[] {
    const found: Step[] = [];
    for (const [step, own] of this.needs) if (own & kinds) found.push(step);
    return found;
  }
}

/** The given steps and all that they need, each after its needs. The graph must have no cycle. */
export function withNeeds(wanted: readonly Step[]): Step[] {
  const ordered = new Set<Step>();
  const path = [{ step: undefined as Step | undefined, rest: wanted.values() as Iterator<Step> }];
  for (let top = path.at(-1); top; top = path.at(-1)) {
    const next = top.rest.next();
    if (!next.done) {
      if (!ordered.has(next.value)) path.push({ step: next.value, rest: next.value.needs.keys() });
    } else {
      path.pop();
      if (top.step) ordered.add(top.step);
    }
  }
  return [...ordered];
}
