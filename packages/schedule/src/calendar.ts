import { errorMessage } from '@brine/host';
import { type Dict, repr, sequenceItems, str, textAt, type Value } from '@brine/values';
import { parseCron } from './cron.ts';
import { given, readFormattedTime, readTime, refuse } from './fields.ts';

/** Times by the clock on the wall: `cron`, `when` or `once`. */
export interface Calendar {
  /** The first that comes after `time`. */
  next(time: number): number | undefined;
  /** Equal for equal calendars. */
  readonly identity: string;
  /** How long after its time a run that was missed is still made. */
  readonly patienceMs: number;
  /** Whether it names times of day, as opposed to running every so many minutes. */
  readonly isFixed: boolean;
}

export const CALENDAR_KEYS = ['when', 'cron', 'once'];

/** Beyond this the clock was wrong, as after a boot, and a reboot that was due last year must not happen now. */
export const PATIENCE_MS = 3_600_000;

/** `whens` gives times by name. */
export function readCalendar(settings: Dict, whens: Dict): Calendar | undefined {
  const [when, cron, once] = CALENDAR_KEYS.map((key) => given(settings, key));
  if ([when, cron, once].filter((value) => value !== undefined).length > 1) {
    refuse("it may have only one of 'when', 'cron' and 'once'");
  }
  if (cron !== undefined) return cronCalendar(cron);
  if (when === undefined && once === undefined) return undefined;
  const named = (item: Value): Value => (typeof item === 'string' && whens.get(item)) || item;
  const times =
    when === undefined
      ? [readFormattedTime('once', once ?? null, textAt(settings, 'once_fmt'))]
      : (sequenceItems(when) ?? [when]).map((item) => readTime('when', named(item)));
  return {
    next(time) {
      const coming = times.flatMap((each) => each.next(time) ?? []);
      return coming.length > 0 ? Math.min(...coming) : undefined;
    },
    identity: JSON.stringify(times),
    patienceMs: PATIENCE_MS,
    isFixed: true,
  };
}

function cronCalendar(expression: Value): Calendar {
  try {
    return { ...parseCron(str(expression)), identity: str(expression), patienceMs: Number.POSITIVE_INFINITY };
  } catch (error) {
    return refuse(`'cron' holds ${repr(expression)}, which is not a cron expression (${errorMessage(error)})`);
  }
}
