import { type Counters, errorMessage, type Logger } from '@brine/host';
import { Dict, dict, equals, str, truthy, type Value } from '@brine/values';
import { type Clock, systemClock } from './clock.ts';
import { given, ScheduleProblem } from './fields.ts';
import { GLOBAL_KEYS, type Job, type Run, readJob } from './job.ts';
import { type Due, type Moment, Timetable } from './timetable.ts';

export interface SchedulerOptions {
  readonly log: Logger;
  readonly counters: Counters;
  /** Resolves when the function has ended. */
  run(run: Run): Promise<void>;
  /** Where a job was written, to put before a message about it. */
  placeOf?(key: string): string;
  /** When each job last had its turn, if this scheduler takes over from another. */
  readonly lastTurns?: ReadonlyMap<string, number>;
  /** Called just before a job that is due is run or skipped. */
  onTurn?(key: string, now: number): void;
  readonly clock?: Clock;
  readonly random?: () => number;
}

/** Nothing tells a process that the clock was set, so it looks this often while a job is waiting. */
const LONGEST_SLEEP_MS = 15_000;
const SMALLEST_JUMP_MS = 2000;

interface Entry {
  /** What it was made from, so that a fault is logged once and not at each refresh of pillar. */
  readonly source: Value;
  readonly timetable?: Timetable;
  readonly problem?: string;
}

/** Runs jobs at their times, on one timer. Without jobs it has none. */
export class Scheduler {
  private readonly options: SchedulerOptions;
  private readonly clock: Clock;
  private entries = new Map<string, Entry>();
  private readonly running = new Map<string, number>();
  private isEnabled = true;
  private isStopped = false;
  private lastSeen: Moment | undefined;
  private cancelTimer: (() => void) | undefined;

  constructor(options: SchedulerOptions) {
    this.options = options;
    this.clock = options.clock ?? systemClock;
  }

  /** Replaces the schedule. A job whose timing stays keeps its place; a faulty one is logged and left out. */
  configure(schedule: Dict, whens = new Dict()): void {
    const moment = this.readClock();
    const inherited = new Dict([...schedule].filter(([key]) => key !== 'enabled' && GLOBAL_KEYS.includes(str(key))));
    const jobs = [...schedule].filter(([key]) => !GLOBAL_KEYS.includes(str(key)));
    this.isEnabled = truthy(given(schedule, 'enabled') ?? true);
    this.entries = new Map(
      jobs.map(([key, own]) => {
        const settings =
          own instanceof Dict ? inherited.copy().update([...own].filter(([, set]) => set !== null)) : own;
        return [str(key), this.entryFor(str(key), settings, whens, moment)];
      }),
    );
    this.sleep(moment);
  }

  /** Runs a job now, whether or not it is enabled. Gives the reason if it cannot. */
  runNow(key: string): string | undefined {
    const { timetable, problem = 'it is not scheduled' } = this.entries.get(key) ?? {};
    if (!timetable) return problem;
    return this.start(key, timetable, timetable.job)
      ? undefined
      : 'it is already running as often as maxrunning allows';
  }

  /** `_next_fire_time`, `_last_run`, `_skip_reason`, `_error` and the like. */
  status(key: string): Dict {
    const { timetable, problem } = this.entries.get(key) ?? {};
    return timetable?.status(this.readClock()) ?? dict({ _next_fire_time: null, _error: problem });
  }

  stop(): void {
    this.isStopped = true;
    this.cancelTimer?.();
  }

  private entryFor(key: string, settings: Value, whens: Dict, moment: Moment): Entry {
    const { log, counters, placeOf, random = Math.random } = this.options;
    const subject = (): string => `${placeOf?.(key) ?? ''}The scheduled job '${key}'`;
    const [source, old] = [[settings, whens], this.entries.get(key)];
    if (old && equals(old.source, source)) return old;
    try {
      const job = readJob(key, settings, whens, (message) => log.warning(`${subject()}: ${message}`));
      if (old?.timetable?.adopt(job, moment)) return { source, timetable: old.timetable };
      const [timetable, lastTurn] = [new Timetable(job, moment, random), this.options.lastTurns?.get(key)];
      if (!old && lastTurn !== undefined) timetable.resume(lastTurn, moment);
      return { source, timetable };
    } catch (error) {
      if (!(error instanceof ScheduleProblem)) throw error;
      counters.add('scheduled_jobs_invalid');
      log.error(`${subject()} will not run: ${error.message}`);
      return { source, problem: error.message };
    }
  }

  private timetables(): [string, Timetable][] {
    return [...this.entries].flatMap(([key, { timetable }]): [string, Timetable][] =>
      timetable ? [[key, timetable]] : [],
    );
  }

  private readClock(): Moment {
    const [before, moment] = [this.lastSeen, { now: this.clock.now(), elapsed: this.clock.elapsed() }];
    this.lastSeen = moment;
    const backMs = before ? moment.elapsed - before.elapsed - (moment.now - before.now) : 0;
    if (backMs >= SMALLEST_JUMP_MS) for (const [, each] of this.timetables()) each.clockWentBack(backMs, moment);
    return moment;
  }

  private sleep(moment: Moment): void {
    this.cancelTimer?.();
    const next = this.timetables().reduce((soonest, [, each]) => Math.min(soonest, each.nextTime(moment)), Infinity);
    if (this.isStopped || next === Infinity) return;
    this.cancelTimer = this.clock.after(Math.max(1, Math.min(next - moment.now, LONGEST_SLEEP_MS)), () => this.wake());
  }

  private wake(): void {
    const moment = this.readClock();
    for (const [key, timetable] of this.timetables()) {
      const due = timetable.takeDue(moment);
      if (due) this.act(key, timetable, due, moment.now);
    }
    this.sleep(moment);
  }

  private act(key: string, timetable: Timetable, { obstacle }: Due, now: number): void {
    const { job } = timetable;
    this.options.onTurn?.(key, now);
    if (!this.isEnabled || !job.isEnabled) timetable.noteSkip('disabled', now);
    else if (!obstacle) this.start(key, timetable, job);
    else if (obstacle.isReplaced && job.standIn) {
      this.start(key, timetable, { ...job, fun: job.standIn, args: [], kwargs: undefined });
    } else {
      timetable.noteSkip(obstacle.reason, now);
      if (obstacle.reason === 'missed')
        this.options.log.warning(`Skipped the scheduled job '${key}': its time is long past`);
    }
  }

  private start(key: string, timetable: Timetable, job: Job): boolean {
    const { log, counters, run } = this.options;
    const count = (change: number): void => {
      const total = (this.running.get(key) ?? 0) + change;
      if (total > 0) this.running.set(key, total);
      else this.running.delete(key);
    };
    if ((this.running.get(key) ?? 0) >= job.maxRunning) {
      timetable.noteSkip('maxrunning', this.clock.now());
      counters.add('scheduled_runs_skipped');
      log.info(`Skipped the scheduled job '${key}': ${job.maxRunning} of it are still running`);
      return false;
    }
    timetable.noteRun(this.clock.now());
    if (truthy(job.settings.get('dry_run'))) return true;
    log.info(`Running the scheduled job '${key}'`);
    count(1);
    run(job)
      .catch((error) => log.error(`The scheduled job '${key}' failed: ${errorMessage(error)}`))
      .finally(() => count(-1));
    return true;
  }
}
