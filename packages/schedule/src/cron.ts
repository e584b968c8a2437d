import { Cron } from 'croner';

export interface CronTimes {
  next(time: number): number | undefined;
  /** Whether it names times of day, with no `*` or step in them. */
  readonly isFixed: boolean;
}

/** The five usual fields and the seconds: the lowest value, how many there are, and their names. */
const FIELDS: readonly (readonly [number, number, string?])[] = [
  [0, 60],
  [0, 24],
  [1, 31],
  [1, 12, 'jan feb mar apr may jun jul aug sep oct nov dec'],
  [0, 7, 'sun mon tue wed thu fri sat'],
  [0, 60],
];

/** Reads the dialect of Salt's `croniter`. Throws for what is no expression, or fits no date. */
export function parseCron(expression: string): CronTimes {
  // croner would take this for a date.
  if (expression.includes(':')) throw new Error('it holds a colon');
  const fields = expression.trim().toLowerCase().split(/\s+/).map(forCroner);
  const isFixed = !/^@hourly|[*?/]/.test([fields[0], fields[1], fields[5]].join(' '));
  // croniter has the seconds after the usual fields, and croner before them.
  fields.unshift(...fields.splice(5, 1));
  const cron = new Cron(fields.join(' '), { sloppyRanges: true, fixedTimeRule: 'no-wildcard' });
  const next = (time: number): number | undefined => cron.nextRun(new Date(time))?.getTime();
  if (next(0) === undefined) throw new Error('no date fits it');
  return { next, isFixed };
}

/** croner has no ranges that wrap, such as `22-2` or `fri-mon`, and writes the last Friday as `5L`. */
function forCroner(field: string, index: number): string {
  const [lowest = 0, count = 0, names = ''] = FIELDS[index] ?? [];
  const numberOf = (word: string): number =>
    names.split(' ').includes(word) ? names.split(' ').indexOf(word) + lowest : Number(word);
  return field.replace(/\bl(\d)\b/g, '$1L').replace(/(\w+)-(\w+)(?:\/(\d+))?/g, (range, from, to, step = 1) => {
    const [first, last] = [numberOf(from), numberOf(to)];
    if (!(first > last && first <= count && last >= lowest && Number(step) > 0)) return range;
    const length = Math.floor((last + count - first) / Number(step)) + 1;
    return Array.from({ length }, (_, nth) => ((first - lowest + nth * Number(step)) % count) + lowest).join();
  });
}
