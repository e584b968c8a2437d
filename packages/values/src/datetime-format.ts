import type { DateTime, DateTimeParts } from './datetime.ts';

const DAYS = 'Sunday Monday Tuesday Wednesday Thursday Friday Saturday';
const MONTHS = 'January February March April May June July August September October November December';
const DAY_MS = 86_400_000;

const COMPOUNDS: Readonly<Record<string, string>> = {
  c: '%a %b %e %T %Y',
  D: '%m/%d/%y',
  x: '%m/%d/%y',
  F: '%Y-%m-%d',
  T: '%H:%M:%S',
  X: '%H:%M:%S',
  R: '%H:%M',
  r: '%I:%M:%S %p',
};

/** Text, or a number with its usual width and padding. */
type Field = string | readonly [value: number, width: number, pad?: string];

export function formatDateTime(time: DateTime, format: string): string {
  return format.replace(/%([-_0^#]*)(\d{0,3})[EO]?(.)/gs, (whole, flags: string, width: string, letter: string) => {
    const compound = COMPOUNDS[letter];
    const field = compound ? formatDateTime(time, compound) : fieldOf(time, letter);
    if (field === undefined) return whole;
    const padFlag = flags.replace(/[#^]/g, '').at(-1);
    if (typeof field === 'string') {
      return recase(field, flags, letter).padStart(Number(width), padFlag === '0' ? '0' : ' ');
    }
    const [value, usualWidth, usualPad = '0'] = field;
    const pad = padFlag === undefined ? usualPad : padFlag === '0' ? '0' : ' ';
    return String(value).padStart(Math.max(Number(width), padFlag === '-' ? 0 : usualWidth), pad);
  });
}

function recase(text: string, flags: string, letter: string): string {
  if (letter === 'P' || (letter === 'p' && flags.includes('#'))) return text.toLowerCase();
  return flags.includes('^') || (flags.includes('#') && 'aAbBh'.includes(letter)) ? text.toUpperCase() : text;
}

function fieldOf(time: DateTime, letter: string): Field | undefined {
  if (letter === 's') return [Math.floor(time.timestamp()), 1, ' '];
  const literals: Record<string, string> = { '%': '%', n: '\n', t: '\t', z: '', Z: '' };
  return literals[letter] ?? clockFields(time.parts)[letter] ?? calendarFields(time.parts)[letter];
}

function clockFields({ hour, minute, second, microsecond }: DateTimeParts): Record<string, Field> {
  const half = hour < 12 ? 'AM' : 'PM';
  const dial = hour % 12 || 12;
  return {
    H: [hour, 2],
    k: [hour, 2, ' '],
    I: [dial, 2],
    l: [dial, 2, ' '],
    M: [minute, 2],
    S: [second, 2],
    f: [microsecond, 6],
    p: half,
    P: half,
  };
}

function calendarFields({ year, month, day }: DateTimeParts): Record<string, Field> {
  const date = utcDate(year, month, day);
  const weekday = date.getUTCDay();
  const sinceMonday = (weekday + 6) % 7;
  // An ISO week belongs to the year of its Thursday.
  const thursday = utcDate(year, month, day + 3 - sinceMonday);
  const dayName = DAYS.split(' ')[weekday] as string;
  const monthName = MONTHS.split(' ')[month - 1] as string;
  return {
    Y: [year, 1],
    y: [year % 100, 2],
    C: [Math.floor(year / 100), 1],
    m: [month, 2],
    B: monthName,
    b: monthName.slice(0, 3),
    h: monthName.slice(0, 3),
    d: [day, 2],
    e: [day, 2, ' '],
    j: [daysIntoYear(date) + 1, 3],
    A: dayName,
    a: dayName.slice(0, 3),
    w: [weekday, 1],
    u: [sinceMonday + 1, 1],
    U: [Math.floor((daysIntoYear(date) + 7 - weekday) / 7), 2],
    W: [Math.floor((daysIntoYear(date) + 7 - sinceMonday) / 7), 2],
    V: [Math.floor(daysIntoYear(thursday) / 7) + 1, 2],
    G: [thursday.getUTCFullYear(), 1],
    g: [thursday.getUTCFullYear() % 100, 2],
  };
}

function utcDate(year: number, month: number, day: number): Date {
  return new Date(new Date(0).setUTCFullYear(year, month - 1, day));
}

function daysIntoYear(date: Date): number {
  return (date.getTime() - utcDate(date.getUTCFullYear(), 1, 1).getTime()) / DAY_MS;
}
