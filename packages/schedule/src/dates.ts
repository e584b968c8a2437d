export interface TimeParts {
  year?: number;
  /** From 1. */
  month?: number;
  day?: number;
  /** 0 is Sunday. It counts only without a day. */
  weekday?: number;
  hour?: number;
  minute?: number;
  second?: number;
  /** Minutes east of UTC. Default: the host's zone. */
  offset?: number;
}

/** Long enough to reach a 29 February across a century. */
const SEARCH_DAYS = 8 * 366;

/** A time such as `Monday 5pm`. It recurs on every day that fits what it says of the date. */
export class CalendarTime {
  readonly parts: Readonly<TimeParts>;

  private constructor(parts: TimeParts) {
    this.parts = parts;
  }

  /** Undefined for a time or a date that no calendar has. */
  static of(parts: TimeParts): CalendarTime | undefined {
    const { year = 2000, month = 1, day = 1, hour = 0, minute = 0, second = 0 } = parts;
    const date = new Date(Date.UTC(year, month - 1, day));
    const exists = date.getUTCMonth() === month - 1 && date.getUTCDate() === day;
    return exists && hour < 24 && minute < 60 && second < 60 ? new CalendarTime(parts) : undefined;
  }

  get recurs(): boolean {
    const { year, month, day } = this.parts;
    return year === undefined || month === undefined || day === undefined;
  }

  /** The time that it stands for today: what is not said is today's, and a weekday is today or the next such day. */
  seenFrom(now: number): number {
    const today = new Date(now);
    const { year = today.getFullYear(), month = today.getMonth() + 1, day, weekday = today.getDay() } = this.parts;
    return this.on(year, month, day ?? today.getDate() + ((weekday - today.getDay() + 7) % 7));
  }

  /** Its first occurrence after `time`. */
  next(time: number): number | undefined {
    const { year, month, day, weekday } = this.parts;
    if (!this.recurs) return [this.seenFrom(time)].find((only) => only > time);
    const from = new Date(time);
    const firstYear = Math.max(from.getFullYear(), year ?? 0);
    const [firstMonth, firstDay] = firstYear > from.getFullYear() ? [0, 1] : [from.getMonth(), from.getDate()];
    // In another zone it may still be yesterday.
    for (let ahead = -1; ahead < SEARCH_DAYS; ahead++) {
      const date = new Date(Date.UTC(firstYear, firstMonth, firstDay + ahead));
      const [y, m, d] = [date.getUTCFullYear(), date.getUTCMonth() + 1, date.getUTCDate()];
      const isTheDay = day === undefined ? (weekday ?? date.getUTCDay()) === date.getUTCDay() : day === d;
      if (isTheDay && (year ?? y) === y && (month ?? m) === m && this.on(y, m, d) > time) return this.on(y, m, d);
    }
    return undefined;
  }

  /** A time that a change of daylight saving repeats is its first pass; one that it skips moves on with the clocks. */
  private on(year: number, month: number, day: number): number {
    const { hour = 0, minute = 0, second = 0, offset } = this.parts;
    if (offset === undefined) return new Date(year, month - 1, day, hour, minute, second).getTime();
    return Date.UTC(year, month - 1, day, hour, minute - offset, second);
  }
}

export const MONTH =
  '(?<monthName>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)';
export const WEEKDAY = '(?<dayName>(?:sun|mon|fri)(?:day)?|tue(?:sday)?|wed(?:nesday)?|thu(?:rsday)?|sat(?:urday)?)';
export const ZONE = '(?<zone>z|utc|gmt|[-+]\\d\\d(?::?\\d\\d)?)';
const DAY = '(?<day>\\d\\d?)(?:st|nd|rd|th)?';
const HALF = '(?<half>[ap])\\.?m\\.?';

const TIMES = [
  `(?<hour>\\d\\d?):(?<minute>\\d\\d)(?::(?<second>\\d\\d)(?:\\.\\d+)?)? ?(?:${HALF})? ?${ZONE}?`,
  `(?<hour>\\d\\d?) ?${HALF} ?${ZONE}?`,
  '(?<hour>\\d\\d?)h(?:(?<minute>\\d\\d)m?)?',
  `(?<=\\d{8} )(?<hour>\\d\\d)(?<minute>\\d\\d)(?<second>\\d\\d)?${ZONE}?`,
];

const DATES = [
  '(?<year>\\d{4})[-/.](?<month>\\d\\d?)[-/.](?<day>\\d\\d?)',
  '(?<year>\\d{4})(?<month>\\d\\d)(?<day>\\d\\d)',
  '(?<day>1[3-9]|[23]\\d)[-/.](?<month>\\d\\d?)(?:[-/.](?<year>\\d{4}|\\d\\d))?',
  '(?<month>\\d\\d?)[-/.](?<day>\\d\\d?)(?:[-/.](?<year>\\d{4}|\\d\\d))?',
  `(?<year>\\d{4})[ -]${MONTH}[ -]${DAY}`,
  `${DAY}[ -]${MONTH}(?:[ -](?<year>\\d{4}))?`,
  `${MONTH}(?:[ -]${DAY})?(?:[ -](?<year>\\d{4}))?`,
  DAY,
  '',
];

type Words = Record<string, string | undefined>;

/** Reads the forms that people give to Python's `dateutil`: a weekday, a date and a time, in any order and each optional. */
export function parseCalendarTime(text: string): CalendarTime | undefined {
  let rest = text
    .toLowerCase()
    .replace(/(?<=\d)t(?=\d)|,|\b(?:at|on|of)\b/g, ' ')
    .replace(/\s+/g, ' ')
    .trim();
  if (rest === '') return undefined;
  const take = (patterns: readonly string[], before: string, after: string): Words => {
    for (const pattern of patterns) {
      const found = new RegExp(`${before}(?:${pattern})${after}`).exec(rest);
      if (!found) continue;
      rest = `${rest.slice(0, found.index).trim()} ${rest.slice(found.index + found[0].length).trim()}`.trim();
      return found.groups ?? {};
    }
    return {};
  };
  const apart = ['(?<![^ ])', '(?![^ ])'] as const;
  const words = { ...take(TIMES, ...apart), ...take([WEEKDAY], ...apart), ...take(DATES, '^', '$') };
  return rest === '' ? timeFromWords(words) : undefined;
}

/** `words` are the groups of a match, in lower case. */
export function timeFromWords(words: Words, defaults: TimeParts = {}): CalendarTime | undefined {
  const parts = { ...defaults };
  for (const field of ['year', 'month', 'day', 'hour', 'minute', 'second'] as const) {
    if (words[field] !== undefined) parts[field] = Number(words[field]);
  }
  const { year, monthName, dayName, half, zone } = words;
  if (year?.length === 2) parts.year = Number(year) + (Number(year) < 69 ? 2000 : 1900);
  if (monthName) parts.month = 'janfebmaraprmayjunjulaugsepoctnovdec'.indexOf(monthName.slice(0, 3)) / 3 + 1;
  if (dayName) parts.weekday = 'sunmontuewedthufrisat'.indexOf(dayName.slice(0, 3)) / 3;
  if (half && parts.hour !== undefined && parts.hour <= 12) parts.hour = (parts.hour % 12) + (half === 'p' ? 12 : 0);
  if (zone) {
    const [, sign = '+', hours = 0, minutes = 0] = /([-+])(\d\d):?(\d\d)?/.exec(zone) ?? [];
    parts.offset = (sign === '-' ? -1 : 1) * (Number(hours) * 60 + Number(minutes));
  }
  return CalendarTime.of(parts);
}
