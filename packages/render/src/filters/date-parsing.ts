import { DateTime } from '@brine/values';

const MONTH = '(?<name>jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\\.?';
const DAY = '(?<day>\\d\\d?)(?:st|nd|rd|th)?';

const DATES = [
  '(?<year>\\d{4})[-/](?<month>\\d\\d?)[-/](?<day>\\d\\d?)',
  '(?<year>\\d{4})(?<month>0\\d|1[0-2])(?<day>[0-2]\\d|3[01])(?!\\d)',
  '(?<month>\\d\\d?)/(?<day>\\d\\d?)/(?<year>\\d{4})',
  '(?<day>\\d\\d?)[-.](?<month>\\d\\d?)[-.](?<year>\\d{4})',
  `(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?${DAY}[ -]${MONTH}[ -](?<year>\\d{4})`,
  `(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?${MONTH} ${DAY},? (?<year>\\d{4})`,
];

// Fractions and zones are read and dropped: the result is the time as written.
const TIME =
  't?(?<hour>[01]?\\d|2[0-4]):(?<minute>[0-5]\\d)(?::(?<second>[0-5]\\d)(?:\\.\\d+)?)? ?(?<half>[ap]m)? ?(?:z|utc|gmt|[-+]\\d\\d:?\\d\\d\\b)?';
const SHIFT = '(?<amount>[-+]? ?\\d+|next|last) ?(?<unit>sec|min|hour|day|week|fortnight|month|year)(?:ond|ute)?s?';

type Field = 'year' | 'month' | 'day' | 'hour' | 'minute' | 'second';
type Clock = Record<Field, number>;

const UNITS: Readonly<Record<string, readonly [Field, number]>> = {
  sec: ['second', 1],
  min: ['minute', 1],
  hour: ['hour', 1],
  day: ['day', 1],
  week: ['day', 7],
  fortnight: ['day', 14],
  month: ['month', 1],
  year: ['year', 1],
};

const MIDNIGHT = { hour: 0, minute: 0, second: 0 };

/**
 * Reads the common forms of PHP's `strtotime`, which Salt uses through `timelib`: a date or a word such as `today`,
 * then a time, then shifts such as `+1 day` or `2 weeks ago`. Undefined for anything else.
 */
export function parseDate(written: string, now: DateTime): DateTime | undefined {
  let rest = written.trim().toLowerCase();
  if (rest === '') return undefined;
  if (/^@-?\d+$/.test(rest)) return DateTime.fromTimestamp(Number(rest.slice(1)), 'utc');
  const take = (pattern: string): Record<string, string | undefined> | undefined => {
    const found = new RegExp(`^(?:${pattern})[ ,]*`).exec(rest);
    rest = rest.slice(found?.[0].length ?? 0);
    return found ? (found.groups ?? {}) : undefined;
  };
  const clock: Clock = { ...now.parts };
  const date = DATES.reduce<ReturnType<typeof take>>((found, pattern) => found ?? take(pattern), undefined);
  if (date) {
    const month = date.name ? 'janfebmaraprmayjunjulaugsepoctnovdec'.indexOf(date.name) / 3 + 1 : Number(date.month);
    if (month > 12 || Number(date.day) > 31) return undefined;
    Object.assign(clock, MIDNIGHT, { year: Number(date.year), month, day: Number(date.day) });
  }
  const word = take('(?<word>now|today|midnight|noon|tomorrow|yesterday)')?.word ?? 'now';
  if (word !== 'now') Object.assign(clock, MIDNIGHT, word === 'noon' && { hour: 12 });
  clock.day += Number(word === 'tomorrow') - Number(word === 'yesterday');

  const time = take(TIME);
  if (time) {
    const hour = time.half ? (Number(time.hour) % 12) + (time.half === 'pm' ? 12 : 0) : Number(time.hour);
    Object.assign(clock, { hour, minute: Number(time.minute), second: Number(time.second ?? 0) });
  }
  const sign = rest.endsWith(' ago') ? -1 : 1;
  for (let shift = take(SHIFT); shift; shift = take(SHIFT)) {
    const [field, size] = UNITS[shift.unit as string] as readonly [Field, number];
    const amount = (shift.amount as string).replace('next', '1').replace('last', '-1').replace(' ', '');
    clock[field] += sign * size * Number(amount);
  }
  return rest === (sign < 0 ? 'ago' : '') ? carried(clock) : undefined;
}

/** Carries what overflows a field into the next, so that 30 February is in March. */
function carried({ year, month, day, hour, minute, second }: Clock): DateTime {
  const midnight = new Date(0).setUTCFullYear(year, month - 1, day) / 1000;
  return DateTime.fromTimestamp(midnight + hour * 3600 + minute * 60 + second, 'utc');
}
