import { createHash } from 'node:crypto';
import { setImmediate as yieldToOthers } from 'node:timers/promises';
import { describeExplanation } from '@brine/client';
import type { ReturnOutcome, Store } from '@brine/store';
import { Dict, dictAt, numberAt, pack, str, truthy, type Value } from '@brine/values';
import type { ResultGroup, SlowState, StateCounts } from '../shapes.ts';
import { readable } from '../text.ts';
import { plannedStatesIn } from './plans.ts';
import { durationOf, nameOf, outcomeOf, returnedValue, statesIn } from './results.ts';

const MAX_DIGESTS = 16;
const MAX_TIMED_STATES = 5000;
const RESULTS_PER_READ = 25;
/** A request answers with what it has read by then, and the page asks again. */
const READ_MS = 400;
const HEADLINE_LENGTH = 160;

type Group = Omit<ResultGroup, 'count' | 'ids'> & { readonly ids: string[] };

type Timing = Omit<SlowState, 'meanMs'> & { count: number; totalMs: number };

/** What the results of one job have in common. Each result is read once, and only its place in a group is kept. */
export class Digest {
  readonly groups = new Map<string, Group>();
  private readonly seen = new Set<string>();
  private readonly timings = new Map<string, Timing>();

  /** Reads for a short while, failures first. Gives the number of results that are left. */
  async catchUp(store: Store, jid: string, outcomes: readonly ReturnOutcome[], isOnMaster: boolean): Promise<number> {
    const unread = outcomes
      .filter(({ minion }) => !this.seen.has(minion))
      .sort((a, b) => Number(b.failed) - Number(a.failed));
    for (const deadline = performance.now() + READ_MS; unread.length > 0 && performance.now() < deadline; ) {
      const failures = new Map(unread.splice(0, RESULTS_PER_READ).map(({ minion, failed }) => [minion, failed]));
      for (const { minion, result } of await store.returns(jid, [...failures.keys()])) {
        // Another request may be reading too.
        if (!this.seen.has(minion))
          this.add(minion, returnedValue(result, isOnMaster), {
            isFailure: failures.get(minion) === true,
            wasInterrupted: truthy(result.get('interrupted')),
          });
      }
      await yieldToOthers();
    }
    return unread.length;
  }

  slowest(count: number): SlowState[] {
    return [...this.timings.values()]
      .sort((a, b) => b.longestMs - a.longestMs)
      .slice(0, count)
      .map(({ count, totalMs, ...state }) => ({ ...state, meanMs: totalMs / count }));
  }

  private add(minion: string, value: Value, ending: Pick<Group, 'isFailure' | 'wasInterrupted'>): void {
    this.seen.add(minion);
    const states = statesIn(value);
    const essence = states?.map(([key, state]) => [
      key,
      outcomeOf(state),
      state.get('comment') ?? null,
      withoutPid(state.get('changes')),
    ]);
    const key = createHash('sha256')
      .update(pack([...Object.values(ending), essence ?? plannedStatesIn(value) ?? value], 'exact'))
      .digest('hex')
      .slice(0, 16);
    const group = this.groups.get(key) ?? { key, ...ending, ids: [], ...summarize(value, states) };
    group.ids.push(minion);
    this.groups.set(key, group);
    for (const [name, state] of states ?? []) this.time(name, minion, durationOf(state));
  }

  /** A state is known by its ID, since its name may differ from minion to minion. */
  private time(stateKey: string, minion: string, ms: number | null): void {
    const { id, fun } = nameOf(stateKey);
    const key = `${fun} ${id}`;
    if (ms === null || (!this.timings.has(key) && this.timings.size >= MAX_TIMED_STATES)) return;
    const timing = this.timings.get(key) ?? { id, fun, count: 0, totalMs: 0, longestMs: ms, minion };
    if (ms > timing.longestMs) Object.assign(timing, { longestMs: ms, minion });
    timing.count++;
    timing.totalMs += ms;
    this.timings.set(key, timing);
  }
}

/** The digests of the jobs that were looked at last. One that has been dropped is made again from the store. */
export class Digests {
  private readonly byJid = new Map<string, Digest>();

  of(jid: string): Digest {
    const digest = this.byJid.get(jid) ?? new Digest();
    this.byJid.delete(jid);
    this.byJid.set(jid, digest);
    for (const oldest of [...this.byJid.keys()].slice(0, -MAX_DIGESTS)) this.byJid.delete(oldest);
    return digest;
  }
}

function withoutPid(changes: Value = null): Value {
  return changes instanceof Dict && changes.has('pid') ? changes.copy().set('pid', null) : changes;
}

function summarize(
  value: Value,
  states: [string, Dict][] | undefined,
): { states: StateCounts | null; headline: string } {
  const oneLine = (text: string): string => text.slice(0, HEADLINE_LENGTH).replace(/\s+/g, ' ');
  const planned = plannedStatesIn(value);
  if (planned) {
    const failed = planned.filter((state) => state.get('action') === 'fail').length;
    const total = planned.length + (numberAt(dictAt(value as Dict, 'summary') as Dict, 'unchanged') ?? 0);
    const headline = oneLine(planned.map((state) => str(state.get('id') ?? '')).join(', '));
    return { states: { total, changed: planned.length - failed, failed }, headline };
  }
  if (!states) return { states: null, headline: oneLine(describeExplanation(value)?.[0] ?? readable(value)) };
  const failed = states.filter(([, state]) => outcomeOf(state) === 'failed');
  const changed = states.filter(([, state]) => ['changed', 'would change'].includes(outcomeOf(state)));
  const headline = oneLine((failed.length > 0 ? failed : changed).map(([key]) => nameOf(key).id).join(', '));
  return { states: { total: states.length, changed: changed.length, failed: failed.length }, headline };
}
