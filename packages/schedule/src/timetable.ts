import { DateTime, Dict, dict, type Value } from '@brine/values';
import { PATIENCE_MS } from './calendar.ts';
import type { Job, Timing } from './job.ts';
import type { Obstacle } from './limits.ts';

/** One reading of both clocks. */
export interface Moment {
  readonly now: number;
  readonly elapsed: number;
}

/** A run whose time has come. */
export interface Due {
  readonly obstacle: Obstacle | undefined;
}

interface Appointment {
  /** By the elapsed clock for an interval, which setting the time must not affect, and otherwise by the wall's. */
  readonly at: number;
  readonly splayMs: number;
}

/** A clock that goes back by more than this was wrong before, and what ran by it does not count. */
const CORRECTION_MS = 3 * 3_600_000;
/** A time that is written as "now" has passed when it is read. */
const GRACE_MS = 1000;
const LONGEST_WAIT_FOR_RANGE_MS = 60_000;

/** When one job runs next, and what became of its last turn. */
export class Timetable {
  job: Job;
  private readonly random: () => number;
  private next: Appointment | undefined;
  private startsAtOnce: boolean;
  /** Extra runs up to this time have been dealt with. */
  private extrasDoneUntil: number;
  private makeUpAt: number | undefined;
  private lastRun: number | undefined;
  private lastSkip: { reason: string; at: number } | undefined;

  constructor(job: Job, moment: Moment, random: () => number) {
    this.job = job;
    this.random = random;
    this.startsAtOnce = job.start === 'always';
    this.extrasDoneUntil = moment.now;
    const { intervalMs, calendar } = job.timing;
    if (intervalMs !== undefined) this.plan(moment.elapsed + (job.start === 'asUsual' ? 0 : intervalMs));
    else this.plan(calendar?.next(moment.now - (Number.isFinite(calendar.patienceMs) ? GRACE_MS : 0)));
  }

  /** Goes on from a turn that another process took, in place of starting anew. */
  resume(lastTurn: number, { now, elapsed }: Moment): void {
    const { intervalMs, calendar } = this.job.timing;
    this.startsAtOnce = false;
    this.extrasDoneUntil = lastTurn;
    if (intervalMs === undefined) this.plan(calendar?.next(lastTurn));
    else this.plan(elapsed + Math.min(intervalMs, Math.max(0, lastTurn + intervalMs - now)));
  }

  /** Takes on new settings and keeps its place. False if they have another timing, which needs a new timetable. */
  adopt(job: Job, { now }: Moment): boolean {
    if (identityOf(job.timing) !== identityOf(this.job.timing)) return false;
    if (this.nextExtra() > now) this.extrasDoneUntil = Math.max(this.extrasDoneUntil, now);
    this.job = job;
    return true;
  }

  /** Infinity when it has nothing more to do. */
  nextTime(moment: Moment): number {
    if (this.startsAtOnce) return moment.now;
    return Math.min(this.next ? this.onWall(this.next.at, moment) : Infinity, this.nextExtra());
  }

  /** The run that is due, if any. Several that were missed make one. */
  takeDue(moment: Moment): Due | undefined {
    const { now } = moment;
    const extra = this.nextExtra();
    const regular = this.takeRegular(moment);
    if (extra <= now) this.extrasDoneUntil = now;
    if (this.startsAtOnce) {
      this.startsAtOnce = false;
      return { obstacle: undefined };
    }
    if (extra > now || (regular && !regular.obstacle)) return regular;
    return this.judge(now, [extra], PATIENCE_MS);
  }

  /** Times of day that have had their run are not repeated, unless the clock had been far out. */
  clockWentBack(byMs: number, { now }: Moment): void {
    const { calendar } = this.job.timing;
    if (calendar && (!calendar.isFixed || byMs > CORRECTION_MS)) this.plan(calendar.next(now));
    if (byMs > CORRECTION_MS) this.extrasDoneUntil = now;
  }

  noteRun(now: number): void {
    [this.lastRun, this.lastSkip] = [now, undefined];
  }

  noteSkip(reason: string, at: number): void {
    this.lastSkip = { reason, at };
  }

  /** Under Salt's keys. */
  status(moment: Moment): Dict {
    const shown = (time: number | undefined): Value | undefined =>
      time === undefined || !(time < LAST_DATE) ? undefined : DateTime.fromTimestamp(Math.floor(time / 1000));
    const { intervalMs } = this.job.timing;
    const skip = this.lastSkip;
    return dict({
      _next_fire_time: shown(this.nextTime(moment)) ?? null,
      _seconds: intervalMs && intervalMs / 1000,
      _last_run: shown(this.lastRun),
    }).update(skip ? dict({ _skip_reason: skip.reason, _skipped_time: shown(skip.at), _skipped: true }) : new Dict());
  }

  private takeRegular(moment: Moment): Due | undefined {
    const { now, elapsed } = moment;
    const { next } = this;
    const at = next && this.onWall(next.at, moment);
    if (!next || at === undefined || at > now) return undefined;
    const { intervalMs, calendar } = this.job.timing;
    const due = this.judge(now, [at, at - next.splayMs], calendar?.patienceMs ?? Infinity);
    const waitUntil = due.obstacle?.waitUntil;
    if (intervalMs === undefined) this.plan(calendar?.next(now));
    else if (waitUntil === undefined || (due.obstacle?.isReplaced && this.job.standIn)) {
      // Counting from when it was due keeps the delays of timers from adding up.
      this.plan((now - at < GRACE_MS / 2 ? next.at : elapsed) + intervalMs);
    } else if (waitUntil - now > LONGEST_WAIT_FOR_RANGE_MS) {
      this.next = { at: elapsed + LONGEST_WAIT_FOR_RANGE_MS, splayMs: 0 };
    } else this.plan(elapsed + waitUntil - now);
    return due;
  }

  private judge(now: number, plannedFor: [number, ...number[]], patienceMs: number): Due {
    const obstacle = now - plannedFor[0] > patienceMs ? { reason: 'missed' } : this.job.limits(now, plannedFor);
    this.makeUpAt = obstacle?.makeUpAt ?? this.makeUpAt;
    return { obstacle };
  }

  private plan(time: number | undefined): void {
    const [least, most] = this.job.timing.splay;
    const splayMs = Math.min(most, least + Math.floor(this.random() * (most - least + 1))) * 1000;
    this.next = time === undefined ? undefined : { at: time + splayMs, splayMs };
  }

  private onWall(at: number, { now, elapsed }: Moment): number {
    return this.job.timing.intervalMs === undefined ? at : now + at - elapsed;
  }

  private nextExtra(): number {
    return Math.min(...[...this.job.extraTimes, this.makeUpAt ?? Infinity].filter((at) => at > this.extrasDoneUntil));
  }
}

const LAST_DATE = Date.UTC(9999, 0);

function identityOf({ intervalMs, calendar, splay }: Timing): string {
  return JSON.stringify([intervalMs, calendar?.identity, splay]);
}
