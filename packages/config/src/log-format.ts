import { LOG_LEVELS, type LogRecord } from '@brine/host';
import { DateTime, escapeCodePoint } from '@brine/values';

const FIELD = /%(?:%|\((\w+)\)([-0]*)(\d*)(?:\.\d+)?[sdfr])/g;

/** Fills a format of Python's `logging`. Fields that only Python has, such as `funcName`, are left empty. */
export function formatRecord(record: LogRecord, format: string, dateFormat: string, time: Date): string {
  return format.replace(FIELD, (_, field: string | undefined, flags: string, width: string) => {
    if (field === undefined) return '%';
    const text = String(fieldValue(field, record, dateFormat, time));
    if (flags.includes('-')) return text.padEnd(Number(width));
    return text.padStart(Number(width), flags.includes('0') ? '0' : ' ');
  });
}

function fieldValue(field: string, record: LogRecord, dateFormat: string, time: Date): string | number {
  // Salt's `color` and `bracket` fields, both shown without colour.
  const decorated = /^(?:color|bracket)(level|name|process)$/.exec(field)?.[1];
  if (decorated === 'level') return `[${record.level.toUpperCase().padEnd(8)}]`;
  if (decorated === 'name') return `[${record.name.padEnd(17)}]`;
  if (decorated === 'process') return `[${String(process.pid).padStart(5)}]`;
  switch (field) {
    case 'message':
    case 'colormsg':
      return defuse(record.message);
    case 'asctime':
      return localTime(time).strftime(dateFormat);
    case 'msecs':
      return time.getMilliseconds();
    case 'created':
      return time.getTime() / 1000;
    case 'name':
      return record.name;
    case 'levelname':
      return record.level.toUpperCase();
    case 'levelno':
      return LOG_LEVELS[record.level];
    case 'process':
      return process.pid;
    case 'lineno':
      return 0;
    default:
      return '';
  }
}

function localTime(time: Date): DateTime {
  return DateTime.fromParts({
    year: time.getFullYear(),
    month: time.getMonth() + 1,
    day: time.getDate(),
    hour: time.getHours(),
    minute: time.getMinutes(),
    second: time.getSeconds(),
    microsecond: time.getMilliseconds() * 1000,
  });
}

/** Messages quote minions. Their text can neither start a line of its own nor steer a terminal. */
function defuse(message: string): string {
  return message.replace(/[\p{Cc}\u2028\u2029]/gu, (char) => {
    if (char === '\n') return '\n    ';
    return char === '\t' ? char : escapeCodePoint(char.charCodeAt(0));
  });
}
