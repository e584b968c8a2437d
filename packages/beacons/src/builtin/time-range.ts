import { type Dict, str, type Value } from '@brine/values';

const TIME = /^(?:(.*?)[ T]+)??(\d{1,2})(?::(\d\d)(?::(\d\d))?)? *([ap]m)?$/i;

/** A local time such as `8am`, `16:30` or `2030-09-22 3pm`. Without a date it is on the day of `now`. */
export function parseMoment(value: Value, now: Date): Date | undefined {
  const text = str(value).trim();
  const [, date = '', hours, minutes, seconds, half] = TIME.exec(text) ?? [];
  // A bare number is no time of day.
  if (minutes === undefined && half === undefined) return parseDay(text);
  const [hour, minute, second] = [Number(hours), Number(minutes ?? 0), Number(seconds ?? 0)];
  const day = date === '' ? new Date(now) : parseDay(date);
  if (!day || hour > (half ? 12 : 23) || minute > 59 || second > 59) return undefined;
  day.setHours(half ? (hour % 12) + (half.toLowerCase() === 'pm' ? 12 : 0) : hour, minute, second, 0);
  return day;
}

/** Year first, or month first, as Salt reads them. */
function parseDay(text: string): Date | undefined {
  const found = /^(\d{4})[-/](\d\d?)[-/](\d\d?)$/.exec(text.replace(/^(\d\d?[-/]\d\d?)[-/](\d{4})$/, '$2-$1'));
  if (!found) return undefined;
  const [year = 0, month = 0, day = 0] = found.slice(1).map(Number);
  const date = new Date(year, month - 1, day);
  return date.getMonth() === month - 1 ? date : undefined;
}

export function isWithin(range: Dict, now: Date): boolean {
  const [start, end] = ['start', 'end'].map((key) => parseMoment(range.get(key) ?? null, now));
  return start !== undefined && end !== undefined && start <= now && now <= end;
}
