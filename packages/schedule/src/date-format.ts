import { type CalendarTime, MONTH, timeFromWords, WEEKDAY, ZONE } from './dates.ts';

export const DEFAULT_TIME_FORMAT = '%Y-%m-%dT%H:%M:%S';

const DIRECTIVES: Readonly<Record<string, string>> = {
  Y: '(?<year>\\d{4})',
  y: '(?<year>\\d\\d)',
  m: '(?<month>1[0-2]|0?\\d)',
  b: MONTH,
  B: MONTH,
  d: '(?<day>3[01]|[0-2]?\\d)',
  a: WEEKDAY,
  A: WEEKDAY,
  H: '(?<hour>2[0-3]|[01]?\\d)',
  I: '(?<hour>1[0-2]|0?\\d)',
  p: '(?<half>[ap])m',
  M: '(?<minute>[0-5]?\\d)',
  S: '(?<second>[0-5]?\\d)',
  f: '\\d{1,6}',
  z: ZONE,
  '%': '%',
};

/** The first directive of a format that `parseWithFormat` cannot read. */
export function unknownDirective(format: string): string | undefined {
  return format.match(/%.?/gs)?.find((directive) => !(directive.slice(1) in DIRECTIVES));
}

/** Python's `strptime`. Undefined if the text does not fit, or the format has a directive that is not listed above. */
export function parseWithFormat(text: string, format: string): CalendarTime | undefined {
  const pattern = format.replace(/%(.?)|\s+|[^%\s]/gs, (piece, directive?: string) => {
    if (directive !== undefined) return DIRECTIVES[directive] ?? '(?!)';
    return piece.trim() === '' ? '\\s+' : piece.toLowerCase().replace(/[\\^$.*+?()[\]{}|]/, '\\$&');
  });
  const fields = pattern.match(/\(\?<\w+>/g) ?? [];
  if (new Set(fields).size < fields.length) return undefined;
  const found = new RegExp(`^${pattern}$`).exec(text.toLowerCase());
  return found ? timeFromWords(found.groups ?? {}, { year: 1900, month: 1, day: 1 }) : undefined;
}
