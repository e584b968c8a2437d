import { type Callable, define, textOf, Undefined } from '@brine/jinja';
import { DateTime, type DateTimeParts, Float, numeric, PyError, type PyObject, str, type Value } from '@brine/values';
import { text } from './arguments.ts';
import { parseDate } from './date-parsing.ts';

export function dateFilters(): Callable[] {
  return ['strftime', 'date_format'].map((name) =>
    define(name, ['date', ['format', '%Y-%m-%d']], (date, format) => toDateTime(date).strftime(text(format))),
  );
}

function toDateTime(date: Value): DateTime {
  if (date === null) return DateTime.now();
  if (date instanceof DateTime) return date;
  if (date instanceof Undefined) date.fail();
  const written = textOf(date);
  const parsed = written === undefined ? undefined : parseDate(written, DateTime.now('utc'));
  const seconds =
    written === undefined ? Number(numeric(date)) : /^\s*[-+]?[\d.]+\s*$/.test(written) ? Number(written) : Number.NaN;
  if (!parsed && !Number.isFinite(seconds)) throw new PyError('ValueError', `Unable to parse ${str(date)}`);
  return parsed ?? DateTime.fromTimestamp(seconds);
}

/** The attributes and methods of a datetime. */
export function dateAttribute(date: PyObject, name: string): Value | undefined {
  if (!(date instanceof DateTime)) return undefined;
  if (Object.hasOwn(date.parts, name)) return date.parts[name as keyof DateTimeParts];
  if (name === 'strftime') return define(name, ['format'], (format) => date.strftime(text(format)));
  if (name === 'isoformat') return define(name, [['sep', 'T']], (separator) => date.isoformat(text(separator)));
  return name === 'timestamp' ? define(name, [], () => new Float(date.timestamp())) : undefined;
}
