import { Dict, listAt, type Value } from '@brine/values';
import { field, tagOf } from '../high.ts';
import type { Requisite } from '../keywords.ts';
import type { Problems, Site } from '../problems.ts';
import type { Tree } from '../tree/gather.ts';
import { parseReference, type SlsScope, StepFinder } from './references.ts';
import { bit, Step } from './step.ts';

/** The order in which a chunk's requisites are linked. It decides ties in the run order. */
const LINK_ORDER: readonly Requisite[] = [
  'require',
  'require_any',
  'watch',
  'watch_any',
  'prereq',
  'onfail',
  'onfail_any',
  'onfail_all',
  'onchanges',
  'onchanges_any',
];

/** A reference that cannot be followed. */
export interface BrokenLink {
  readonly low: Dict;
  readonly requisite: Requisite | 'listen' | 'listen_in';
  readonly position: number;
}

/** Links chunks by their requisites. It changes no chunk, so it can be built again with another scope. */
export class Graph {
  /** One for each chunk, and then the forecasts. */
  readonly steps: Step[];
  readonly finder: StepFinder;
  readonly broken: BrokenLink[] = [];

  constructor(chunks: readonly Dict[], tree: Tree, scope: SlsScope, disabled: readonly string[]) {
    // Of two chunks with one tag, which repeated `names` can make, the later stands.
    const own = [...new Map(chunks.map((low) => [tagOf(low), low])).values()].map((low) => new Step(low));
    this.steps = [...own];
    this.finder = new StepFinder(own, tree.includes, scope);
    const requisites = LINK_ORDER.filter((requisite) => !disabled.includes(requisite));
    for (const step of own) {
      for (const requisite of requisites) if (step.low.has(requisite)) this.linkAll(step, requisite);
    }
  }

  /** Marks both ends of each `prereq`, as Salt's low state does. */
  markPrereqs(): void {
    for (const step of this.steps) {
      for (const forecast of step.isForecast ? [] : step.needed(bit('prereq'))) {
        step.low.set('__prerequiring__', true);
        forecast.low.set('__prereq__', true);
      }
    }
  }

  /** Counts as broken the references that a run would fail on only at its end. A bare name may match nothing. */
  checkListeners(): void {
    for (const step of this.steps.filter(({ isForecast }) => !isForecast)) {
      for (const requisite of ['listen', 'listen_in'] as const) {
        for (const [position, item] of (listAt(step.low, requisite) ?? []).entries()) {
          const { kind, target } = parseReference(item);
          const isBroken = item instanceof Dict && typeof target === 'string' && !this.finder.find(kind, target, step);
          if (isBroken) this.broken.push({ low: step.low, requisite, position });
        }
      }
    }
  }

  /** Given `warn`, a reference to a state that does not exist is no fault. */
  reportBroken(problems: Problems, warn?: (message: string) => void): void {
    for (const { low, requisite, position } of this.broken) {
      const list = listAt(low, requisite) ?? [];
      const item = list[position] ?? null;
      const { kind, target } = parseReference(item);
      const place = `in state [${field(low, 'name')}] in SLS [${field(low, '__sls__')}]`;
      const site = referenceSite(problems, low, list, position);
      if (typeof target !== 'string') {
        // Other shapes are reported when high data is verified.
        if (problems.malformed.has(low.get('__id__') ?? null)) continue;
        problems.add(`Requisite [${requisite}: ${kind}] ${place} must have a string as the value`, site);
      } else if (!problems.explains(target)) {
        const message = `Referenced state does not exist for requisite [${requisite}: (${kind}: ${target})] ${place}`;
        if (warn) warn(`${message}, so a run would be refused.`);
        else problems.add(message, site, () => this.finder.hint(kind, target));
      }
    }
  }

  private linkAll(step: Step, requisite: Requisite): void {
    for (const [position, item] of (listAt(step.low, requisite) ?? []).entries()) {
      const { kind, target } = parseReference(item);
      if (target === null) continue;
      const found = typeof target === 'string' ? this.finder.find(kind, target, step) : undefined;
      if (!found) this.broken.push({ low: step.low, requisite, position });
      for (const other of found ?? []) {
        if (requisite === 'prereq') this.linkPrereq(step, other);
        else {
          step.forecast?.need(other, bit(requisite));
          step.need(other, bit(requisite));
        }
      }
    }
  }

  /** `step` runs between the dry run of `target` and its real run. */
  private linkPrereq(step: Step, target: Step): void {
    if (!target.forecast) {
      target.forecast = new Step(target.low, true);
      this.steps.push(target.forecast);
      for (const [earlier, kinds] of target.needs) {
        if (kinds !== bit('prereq')) target.forecast.need(earlier, kinds & ~bit('prereq'));
      }
    }
    step.need(target.forecast, bit('prereq'));
    target.need(step, bit('require'));
    step.forecast?.need(target.forecast, bit('prereq'));
  }
}

function referenceSite(problems: Problems, low: Dict, list: readonly Value[], position: number): Site {
  const item = list[position];
  const id = low.get('__id__') ?? null;
  return item instanceof Dict
    ? problems.siteOf(low, id, [item, item.keys()[0] ?? null])
    : problems.siteOf(low, id, [list, position]);
}
