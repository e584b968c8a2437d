import { formatDateTime } from './datetime-format.ts';
import { PyError, PyObject, type Value } from './model.ts';

export interface DateTimeParts {
  readonly year: number;
  readonly month: number;
  readonly day: number;
  readonly hour: number;
  readonly minute: number;
  readonly second: number;
  readonly microsecond: number;
}

type DateAndTime = Pick<DateTimeParts, 'year' | 'month' | 'day'> & Partial<DateTimeParts>;

/** Python's `datetime.datetime`, without a time zone. */
export class DateTime extends PyObject {
  readonly typeName = 'datetime';
  readonly parts: DateTimeParts;

  private constructor(parts: DateTimeParts) {
    super();
    this.parts = parts;
  }

  /** Throws Python's ValueError for a date or time that does not exist. */
  static fromParts({ year, month, day, hour = 0, minute = 0, second = 0, microsecond = 0 }: DateAndTime): DateTime {
    checkRange(year, 1, 9999, `year ${year} is out of range`);
    checkRange(month, 1, 12, 'month must be in 1..12');
    // The calendar repeats every 400 years, and Date takes years below 100 for 19xx.
    const lastDay = new Date(Date.UTC(2000 + (year % 400), month, 0)).getUTCDate();
    checkRange(day, 1, lastDay, 'day is out of range for month');
    checkRange(hour, 0, 23, 'hour must be in 0..23');
    checkRange(minute, 0, 59, 'minute must be in 0..59');
    checkRange(second, 0, 59, 'second must be in 0..59');
    checkRange(microsecond, 0, 999_999, 'microsecond must be in 0..999999');
    return new DateTime({ year, month, day, hour, minute, second, microsecond });
  }

  /** What a clock in `zone` shows at a time given in seconds since the epoch. */
  static fromTimestamp(seconds: number, zone: 'local' | 'utc' = 'local'): DateTime {
    const fraction = Math.round((seconds - Math.floor(seconds)) * 1e6);
    const instant = new Date((Math.floor(seconds) + Math.floor(fraction / 1e6)) * 1000);
    const shown = zone === 'utc' ? instant : new Date(instant.getTime() - instant.getTimezoneOffset() * 60_000);
    return DateTime.fromParts({
      year: shown.getUTCFullYear(),
      month: shown.getUTCMonth() + 1,
      day: shown.getUTCDate(),
      hour: shown.getUTCHours(),
      minute: shown.getUTCMinutes(),
      second: shown.getUTCSeconds(),
      microsecond: fraction % 1e6,
    });
  }

  static now(zone: 'local' | 'utc' = 'local'): DateTime {
    return DateTime.fromTimestamp(Date.now() / 1000, zone);
  }

  /** Seconds since the epoch, taking this as the time in `zone`. */
  timestamp(zone: 'local' | 'utc' = 'local'): number {
    const whole = this.isoformat().slice(0, 19);
    return Date.parse(zone === 'utc' ? `${whole}Z` : whole) / 1000 + this.parts.microsecond / 1e6;
  }

  /** As on Linux in the C locale, with GNU's flags such as `%-d`. */
  strftime(format: string): string {
    return formatDateTime(this, format);
  }

  isoformat(separator = 'T'): string {
    const time = this.strftime(this.parts.microsecond ? '%T.%f' : '%T');
    return this.strftime('%4Y-%m-%d') + separator + time;
  }

  override str(): string {
    return this.isoformat(' ');
  }

  repr(): string {
    const { year, month, day, hour, minute, second, microsecond } = this.parts;
    const rest = microsecond ? [second, microsecond] : second ? [second] : [];
    return `datetime.datetime(${[year, month, day, hour, minute, ...rest].join(', ')})`;
  }

  override equals(other: Value): boolean {
    return this.compare(other) === 0;
  }

  override compare(other: Value): number | undefined {
    if (!(other instanceof DateTime)) return undefined;
    const [mine, theirs] = [this.isoformat(), other.isoformat()];
    return Number(mine > theirs) - Number(mine < theirs);
  }

  override plain(): Value {
    return this.isoformat();
  }
}

function checkRange(value: number, min: number, max: number, problem: string): void {
  if (!(Number.isInteger(value) && value >= min && value <= max)) throw new PyError('ValueError', problem);
}
