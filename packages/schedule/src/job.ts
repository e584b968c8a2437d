import { Dict, didYouMean, sequenceItems, str, textAt, truthy, typeName, type Value } from '@brine/values';
import { CALENDAR_KEYS, type Calendar, readCalendar } from './calendar.ts';
import { given, readAmount, readExplicitTimes, refuse } from './fields.ts';
import { type Limits, readLimits } from './limits.ts';

/** The keys of `schedule` that are no jobs. */
export const GLOBAL_KEYS = ['enabled', 'skip_function', 'skip_during_range', 'splay'];

const UNIT_SECONDS = { seconds: 1, minutes: 60, hours: 3600, days: 86_400 };
export const INTERVAL_KEYS = Object.keys(UNIT_SECONDS);

/** `run` is one that Salt leaves in its saved schedule. */
const OTHER_KEYS = `function func fun args kwargs name enabled once_fmt splay range after until skip_during_range
  run_after_skip_range skip_function skip_explicit run_explicit run_on_start maxrunning jid_include dry_run returner return_config
  return_kwargs return_job metadata saved run`;

/** What a daemon is asked to run. */
export interface Run {
  readonly name: string;
  readonly fun: string;
  readonly args: readonly Value[];
  readonly kwargs: Dict | undefined;
  /** The job as it was written, for its `returner`, `metadata` and the like. */
  readonly settings: Dict;
}

export interface Timing {
  readonly intervalMs: number | undefined;
  readonly calendar: Calendar | undefined;
  /** The least and the most seconds by which each run is put off. */
  readonly splay: readonly [number, number];
}

export interface Job extends Run {
  readonly timing: Timing;
  /** `always`: at once, whatever its limits say. `asUsual`: like any other run. */
  readonly start: 'always' | 'asUsual' | undefined;
  readonly extraTimes: readonly number[];
  readonly limits: Limits;
  /** The function that runs in its place when it is skipped. */
  readonly standIn: string | undefined;
  readonly isEnabled: boolean;
  readonly maxRunning: number;
}

/** Throws `ScheduleProblem` unless the job could be scheduled. */
export function checkJob(settings: Dict, whens: Dict, warn: (message: string) => void): void {
  readJob('', settings, whens, warn);
}

export function readJob(key: string, settings: Value, whens: Dict, warn: (message: string) => void): Job {
  if (!(settings instanceof Dict)) return refuse(`it must be a dictionary, not a ${typeName(settings)}`);
  const known = [...INTERVAL_KEYS, ...CALENDAR_KEYS, ...OTHER_KEYS.split(/\s+/)];
  for (const name of settings.keys().map(str)) {
    if (!known.includes(name) && !name.startsWith('_')) warn(`'${name}' has no effect.${didYouMean(name, known)}`);
  }
  const fun = given(settings, 'function') ?? given(settings, 'func') ?? given(settings, 'fun');
  const timing = readTiming(settings, whens, warn);
  const onStart = given(settings, 'run_on_start');
  const usualStart = timing.intervalMs === undefined ? undefined : 'asUsual';
  readDict(settings, 'return_kwargs');
  if (!((given(settings, 'metadata') ?? new Dict()) instanceof Dict))
    warn("'metadata' is left out: it is no dictionary");
  return {
    name: str(given(settings, 'name') ?? key),
    fun: typeof fun === 'string' ? fun : refuse("it needs the name of a 'function'"),
    args: sequenceItems(given(settings, 'args') ?? []) ?? refuse("'args' must be a list"),
    kwargs: readDict(settings, 'kwargs'),
    settings,
    timing,
    start: onStart === undefined ? usualStart : truthy(onStart) ? 'always' : undefined,
    extraTimes: readExplicitTimes(settings, 'run_explicit'),
    limits: readLimits(settings),
    standIn: textAt(settings, 'skip_function'),
    isEnabled: truthy(given(settings, 'enabled') ?? true),
    maxRunning: truthy(given(settings, 'jid_include') ?? true)
      ? Math.max(1, readAmount('maxrunning', given(settings, 'maxrunning') ?? 1))
      : Number.POSITIVE_INFINITY,
  };
}

function readDict(settings: Dict, key: string): Dict | undefined {
  const value = given(settings, key);
  return value === undefined || value instanceof Dict ? value : refuse(`'${key}' must be a dictionary`);
}

function readTiming(settings: Dict, whens: Dict, warn: (message: string) => void): Timing {
  const splay = readSplay(given(settings, 'splay'));
  const parts = Object.entries(UNIT_SECONDS).filter(([unit]) => given(settings, unit) !== undefined);
  if (parts.length === 0) return { intervalMs: undefined, calendar: readCalendar(settings, whens), splay };
  const rival = CALENDAR_KEYS.find((key) => given(settings, key) !== undefined);
  if (rival) warn(`'${rival}' has no effect, since the job has an interval`);
  const seconds = parts.reduce((sum, [unit, size]) => sum + readAmount(unit, settings.get(unit)) * size, 0);
  return { intervalMs: Math.max(1, seconds) * 1000, calendar: undefined, splay };
}

function readSplay(splay: Value | undefined): [number, number] {
  if (!truthy(splay)) return [0, 0];
  if (!(splay instanceof Dict)) {
    const most = readAmount('splay', splay);
    return [Math.min(1, most), most];
  }
  const [start, end] = [readAmount('splay:start', splay.get('start')), readAmount('splay:end', splay.get('end'))];
  return end >= start ? [start, end] : refuse("'splay' must not end before it starts");
}
