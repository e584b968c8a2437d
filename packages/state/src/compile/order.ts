import { compareText, type Dict, Float, numberAt, numeric, type Value } from '@brine/values';
import { field } from '../high.ts';
import { Heap } from './heap.ts';
import type { Step } from './step.ts';

/** How far past every numbered state `order: last` lies. Negative orders count back from there. */
const LAST = 1_000_000;
const NAMES_PER_ORDER = 10_000;

/** A step whose needs are met, with what decides its turn. */
interface Ready {
  readonly step: Step;
  /** Its own order, or that of a state which waits for it, if that is earlier. */
  readonly urgency: number;
  readonly order: number;
}

/**
 * Puts the steps of a graph without cycles in Salt's run order: always the most urgent step whose needs are met.
 * Each chunk's `order` becomes a number.
 */
export function orderSteps(steps: readonly Step[]): Step[] {
  const unnumbered = orderOfUnnumbered(steps.map(({ low }) => low));
  const waitingFor = new Map(steps.map((step) => [step, step.needs.size]));
  const ready = new Heap<Ready>(compareReady);
  const release = (step: Step): void => {
    const order = settleOrder(step.low, unnumbered);
    ready.push({ step, order, urgency: Math.min(order, earliestDependant(step, unnumbered)) });
  };
  for (const step of steps) if (step.needs.size === 0) release(step);
  const ordered: Step[] = [];
  for (let next = ready.pop(); next; next = ready.pop()) {
    ordered.push(next.step);
    for (const later of next.step.neededBy) {
      const left = (waitingFor.get(later) ?? 0) - 1;
      waitingFor.set(later, left);
      if (left === 0) release(later);
    }
  }
  return ordered;
}

/** The chunks as Salt 3006 lists them: by `order` alone, whatever they require. Each `order` becomes a number. */
export function sortedByOrder(chunks: readonly Dict[]): Dict[] {
  const unnumbered = orderOfUnnumbered(chunks);
  return chunks
    .map((low) => ({ low, order: settleOrder(low, unnumbered) }))
    .sort((a, b) => a.order - b.order || compareText(label(a.low), label(b.low)))
    .map(({ low }) => low);
}

function compareReady(a: Ready, b: Ready): number {
  return (
    a.urgency - b.urgency ||
    a.order - b.order ||
    compareText(label(a.step.low), label(b.step.low)) ||
    compareText(a.step.tag, b.step.tag)
  );
}

function label(low: Dict): string {
  return field(low, 'state') + field(low, 'name') + field(low, 'fun');
}

/** States with no number run a little after those that have one. */
function orderOfUnnumbered(chunks: readonly Dict[]): number {
  let past = 1;
  for (const low of chunks) {
    const order = low.get('order');
    const number = order instanceof Float ? undefined : numeric(order);
    if (number !== undefined && number >= past) past = Number(number) + 100;
  }
  return past;
}

/** Replaces `first`, `last` and anything else that is not a number. */
function numberedOrder(low: Dict, unnumbered: number): number {
  const order = low.get('order');
  const number = numeric(order);
  if (number !== undefined) return Number(number);
  const replacement = order === 'first' ? 0 : unnumbered + (order === 'last' ? LAST : 0);
  low.set('order', replacement);
  return replacement;
}

function settleOrder(low: Dict, unnumbered: number): number {
  const written = numberedOrder(low, unnumbered);
  const nameOrder = numberAt(low, 'name_order') ?? 0;
  low.delete('name_order');
  let order = written + nameOrder / NAMES_PER_ORDER;
  if (order < 0) order += unnumbered + LAST;
  if (order === written) return order;
  const settled: Value = nameOrder > 0 || low.get('order') instanceof Float ? new Float(order) : order;
  low.set('order', settled);
  return order;
}

/** Salt passes over a dependant whose requisite has less say than that of one linked before it. */
function earliestDependant(step: Step, unnumbered: number): number {
  let earliest = Number.POSITIVE_INFINITY;
  let greatestSay = 0;
  for (const later of step.neededBy) {
    const say = 32 - Math.clz32(later.needs.get(step) ?? 0);
    if (say < greatestSay) continue;
    greatestSay = say;
    if (later.low.has('order')) earliest = Math.min(earliest, numberedOrder(later.low, unnumbered));
  }
  return earliest;
}
