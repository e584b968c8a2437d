import { Dict, truthy, type Value } from '@brine/values';
import type { CalendarTime } from './dates.ts';
import { given, readExplicitTimes, readTime, refuse } from './fields.ts';

/** Why a run that is due is not made. */
export interface Obstacle {
  /** Salt's `_skip_reason`. */
  readonly reason: string;
  /** Whether the schedule's `skip_function` runs in its place. */
  readonly isReplaced?: boolean;
  /** An interval job waits for its `range`, which may next open at this time. */
  readonly waitUntil?: number | undefined;
  /** When to make up for the run. */
  readonly makeUpAt?: number;
}

/** `plannedFor` has the time for which the run was planned, with its splay and without. */
export type Limits = (now: number, plannedFor: readonly number[]) => Obstacle | undefined;

/** Times are written to the second, and an interval's time is known only as well as the two clocks agree. */
const [SECOND, SLACK_MS] = [1000, 50];

class Period {
  readonly start: CalendarTime;
  readonly end: CalendarTime;

  constructor(key: string, value: Value) {
    const bounds = value instanceof Dict ? value : refuse(`'${key}' must be a dictionary with 'start' and 'end'`);
    const stray = bounds
      .keys()
      .find((name) => name !== 'start' && name !== 'end' && !(name === 'invert' && key === 'range'));
    if (stray !== undefined) refuse(`'${key}' has no key '${String(stray)}'`);
    this.start = readTime(`${key}:start`, bounds.get('start'));
    this.end = readTime(`${key}:end`, bounds.get('end'));
    const isDaily = ({ parts }: CalendarTime): boolean => (parts.day ?? parts.weekday ?? parts.month) === undefined;
    const isAlike = [this.start, this.end].every(isDaily) || !(this.start.recurs || this.end.recurs);
    if (isAlike && this.end.seenFrom(0) <= this.start.seenFrom(0)) {
      refuse(`'${key}' must end after it starts. For a period across midnight, use 'range' with 'invert'`);
    }
  }

  contains(now: number): boolean {
    const [start, end] = [this.start.seenFrom(now), this.end.seenFrom(now) + SECOND];
    // Seen from Wednesday, `Monday` comes after `Friday`.
    const wraps = end <= start && this.start.recurs && this.end.recurs;
    return wraps ? now >= start || now < end : now >= start && now < end;
  }

  nextEdge(now: number): number {
    return Math.min(this.start.next(now) ?? Infinity, (this.end.next(now - SECOND) ?? Infinity) + SECOND);
  }
}

export function readLimits(settings: Dict): Limits {
  const read = <T>(key: string, reader: (key: string, value: Value) => T): T | undefined =>
    truthy(settings.get(key)) ? reader(key, settings.get(key) ?? null) : undefined;
  const [range, pause] = ['range', 'skip_during_range'].map((key) => read(key, (_, value) => new Period(key, value)));
  const [after, until] = [read('after', readTime), read('until', readTime)];
  const isInverted = range !== undefined && truthy((given(settings, 'range') as Dict).get('invert'));
  const skipped = readExplicitTimes(settings, 'skip_explicit');
  return (now, plannedFor) => {
    if (until && until.seenFrom(now) <= now) return { reason: 'until_passed' };
    if (after && after.seenFrom(now) > now) return { reason: 'after_not_passed' };
    if (range?.contains(now) === isInverted) {
      const reason = isInverted ? 'in_skip_range' : 'not_in_range';
      return { reason, isReplaced: !isInverted, waitUntil: range.nextEdge(now) };
    }
    if (pause?.contains(now)) {
      const end = truthy(settings.get('run_after_skip_range')) ? pause.end.next(now - SECOND) : undefined;
      return { reason: 'in_skip_range', isReplaced: true, makeUpAt: end && end + SECOND };
    }
    const isSkipped = skipped.some((time) => plannedFor.some((at) => at >= time - SLACK_MS && at < time + SECOND));
    return isSkipped ? { reason: 'skip_explicit', isReplaced: true } : undefined;
  };
}
