import { which } from '@brine/host';
import { CommandError, type Context, defineFunction, InvocationError, param } from '@brine/plugin';
import { DateTime, type DateTimeParts, PyError } from '@brine/values';
import { complaintOf, runTool } from '../../service/tools.ts';

function offsetSeconds(offset: string): number {
  const [, sign, hours, minutes] = /^([+-]?)(\d\d)(\d\d)$/.exec(offset) ?? [];
  if (hours === undefined) throw new InvocationError('Invalid UTC offset');
  return (sign === '-' ? -60 : 60) * (Number(hours) * 60 + Number(minutes));
}

/** What a clock shows now: the local one, or one at an offset from UTC. */
function now(offset: string | null): DateTime {
  return offset === null ? DateTime.now() : DateTime.fromTimestamp(Date.now() / 1000 + offsetSeconds(offset), 'utc');
}

function canSetHardwareClock(context: Context): boolean {
  return which('hwclock') !== undefined && runTool(context, ['hwclock', '--test', '--systohc']).status === 0;
}

type Changes = { readonly [Part in keyof DateTimeParts]?: number | null };

function setClock(context: Context, changes: Changes, offset: string | null): true {
  const given = Object.entries(changes).filter(([, value]) => value !== null);
  let time: DateTime;
  try {
    time = DateTime.fromParts({ ...now(offset).parts, ...Object.fromEntries(given) });
  } catch (error) {
    throw error instanceof PyError ? new InvocationError(error.message) : error;
  }
  if (offset !== null) time = DateTime.fromTimestamp(time.timestamp('utc') - offsetSeconds(offset), 'utc');
  const result = runTool(context, ['date', ...(offset === null ? [] : ['-u']), time.strftime('%m%d%H%M%Y.%S')]);
  if (result.status !== 0) throw new CommandError(`date failed: ${complaintOf(result)}`);
  const copied = canSetHardwareClock(context) && runTool(context, ['hwclock', '--systohc']);
  if (copied && copied.status !== 0) context.warn(`The hardware clock was not set: ${complaintOf(copied)}`);
  return true;
}

function parseTime(text: string): Changes | undefined {
  const [, hours, minutes, seconds = 0, half] =
    /^(\d\d?):([0-5]?\d)(?::([0-5]?\d))?(?: ([AP])M)?$/.exec(text.toUpperCase()) ?? [];
  if (hours === undefined || Number(hours) > (half ? 12 : 23)) return undefined;
  const hour = half ? (Number(hours) % 12) + (half === 'P' ? 12 : 0) : Number(hours);
  return { hour, minute: Number(minutes), second: Number(seconds) };
}

function parseDate(text: string): Changes {
  const match =
    /^(?<year>\d{4})([-/])(?<month>\d\d?)\2(?<day>\d\d?)$/.exec(text) ??
    /^(?<month>\d\d?)([-/])(?<day>\d\d?)\2(?<year>\d\d|\d{4})$/.exec(text);
  if (!match?.groups) throw new InvocationError('Invalid date format');
  const [year = 0, month, day] = [match.groups.year, match.groups.month, match.groups.day].map(Number);
  return { year: year >= 100 ? year : year + (year < 69 ? 2000 : 1900), month, day };
}

const utc_offset = param.text(null);
const part = param.integer(null);

const READINGS = {
  time: ['the time of day', '%I:%M:%S %p'],
  date: ['the date', '%a %m/%d/%Y'],
  date_time: ['the date and time', '%Y-%m-%d %H:%M:%S'],
} as const;

export const clockFunctions = [
  ...Object.entries(READINGS).map(([suffix, [what, format]]) =>
    defineFunction({
      name: `system.get_system_${suffix}`,
      doc: `Returns ${what}: local, or at a \`utc_offset\` such as \`'-0500'\`.`,
      params: { utc_offset },
      run: (_, args) => now(args.utc_offset).strftime(format),
    }),
  ),
  defineFunction({
    name: 'system.has_settable_hwclock',
    doc: 'Tells whether the host has a hardware clock that can be set.',
    params: {},
    run: canSetHardwareClock,
  }),
  defineFunction({
    name: 'system.set_system_date_time',
    doc: 'Sets the given parts of the date and time, and the hardware clock if there is one.',
    params: { years: part, months: part, days: part, hours: part, minutes: part, seconds: part, utc_offset },
    run: (context, { years, months, days, hours, minutes, seconds, utc_offset: offset }) =>
      setClock(
        context,
        { year: years, month: months, day: days, hour: hours, minute: minutes, second: seconds },
        offset,
      ),
  }),
  defineFunction({
    name: 'system.set_system_time',
    doc: 'Sets the time of day, given as `13:05`, `13:05:30` or `1:05 PM`. It is False for any other form.',
    params: { newtime: param.text(), utc_offset },
    run(context, args) {
      const time = parseTime(args.newtime);
      return time !== undefined && setClock(context, time, args.utc_offset);
    },
  }),
  defineFunction({
    name: 'system.set_system_date',
    doc: 'Sets the date, given as year-month-day or month-day-year, with dashes or slashes.',
    params: { newdate: param.text(), utc_offset },
    run: (context, args) => setClock(context, parseDate(args.newdate), args.utc_offset),
  }),
];
