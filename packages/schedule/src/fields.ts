import { DateTime, Dict, isInt, numeric, repr, sequenceItems, str, textAt, type Value } from '@brine/values';
import { DEFAULT_TIME_FORMAT, parseWithFormat } from './date-format.ts';
import { type CalendarTime, parseCalendarTime } from './dates.ts';

/** Why a job cannot be scheduled. */
export class ScheduleProblem extends Error {}

export function refuse(problem: string): never {
  throw new ScheduleProblem(problem);
}

/** A key that holds None counts as missing. */
export function given(settings: Dict, key: string): Value | undefined {
  return settings.get(key) ?? undefined;
}

export function readAmount(key: string, value: Value | undefined): number {
  const amount = typeof value === 'string' && value.trim() !== '' ? Number(value) : Number(numeric(value));
  return Number.isFinite(amount) && amount >= 0
    ? amount
    : refuse(`'${key}' must be a number that is not negative, not ${repr(value ?? null)}`);
}

export function readTime(key: string, value: Value | undefined = null): CalendarTime {
  const time = typeof value === 'string' || value instanceof DateTime ? parseCalendarTime(str(value)) : undefined;
  const hint = isInt(value) ? '. YAML reads 17:00 as a number unless it is quoted' : '';
  return time ?? refuse(`'${key}' holds ${repr(value)}, which is not a date or a time${hint}`);
}

export function readFormattedTime(key: string, value: Value, format = DEFAULT_TIME_FORMAT): CalendarTime {
  if (value instanceof DateTime) return readTime(key, value);
  const time = parseWithFormat(str(value), format);
  return time ?? refuse(`'${key}' holds ${repr(value)}, which does not fit the format ${repr(format)}`);
}

/** `run_explicit` and `skip_explicit`, which `schedule.postpone_job` and `schedule.skip_job` write. */
export function readExplicitTimes(settings: Dict, key: string): number[] {
  const items = sequenceItems(given(settings, key) ?? []) ?? refuse(`'${key}' must be a list`);
  return items.map((item) => {
    const [time = null, format] = item instanceof Dict ? [item.get('time'), textAt(item, 'time_fmt')] : [item];
    return readFormattedTime(key, time, format).seenFrom(0);
  });
}
