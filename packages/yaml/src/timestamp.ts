import { DateTime, PyError, PyObject, type Value } from '@brine/values';

const PARTS =
  /^(\d{4})-(\d\d?)-(\d\d?)(?:(?:[Tt]|[ \t]+)(\d\d?):(\d\d):(\d\d)(?:\.(\d*))?(?:[ \t]*(Z|[-+]\d\d?(?::\d\d)?))?)?$/;
const MINUTES_PER_DAY = 24 * 60;

/** A date alone, or a time with a zone: the timestamps that DateTime cannot hold. They print and are written back. */
export class Timestamp extends PyObject {
  readonly typeName: 'date' | 'datetime';
  private readonly time: DateTime;
  private readonly minutesEast: number | undefined;

  constructor(time: DateTime, minutesEast?: number) {
    super();
    this.typeName = minutesEast === undefined ? 'date' : 'datetime';
    this.time = time;
    this.minutesEast = minutesEast;
  }

  override str(): string {
    if (this.minutesEast === undefined) return this.time.str().slice(0, 10);
    const minutes = Math.abs(this.minutesEast);
    const zone = [Math.floor(minutes / 60), minutes % 60].map((part) => String(part).padStart(2, '0')).join(':');
    return this.time.str() + (this.minutesEast < 0 ? '-' : '+') + zone;
  }

  repr(): string {
    const { year, month, day } = this.time.parts;
    const east = this.minutesEast;
    if (east === undefined) return `datetime.date(${year}, ${month}, ${day})`;
    const delta = east < 0 ? `days=-1, seconds=${(east + MINUTES_PER_DAY) * 60}` : `seconds=${east * 60}`;
    const zone = east === 0 ? 'datetime.timezone.utc' : `datetime.timezone(datetime.timedelta(${delta}))`;
    return `${this.time.repr().slice(0, -1)}, tzinfo=${zone})`;
  }

  override equals(other: Value): boolean {
    return other instanceof Timestamp && other.str() === this.str();
  }

  override plain(): Value {
    return this.str();
  }
}

/** The date or time that text names; undefined if there is none. */
export function readTimestamp(text: string): Value | undefined {
  const match = PARTS.exec(text);
  if (!match) return undefined;
  const [year = 0, month = 0, day = 0, hour = 0, minute = 0, second = 0] = match
    .slice(1, 7)
    .map((part) => Number(part ?? 0));
  const microsecond = Number((match[7] ?? '').slice(0, 6).padEnd(6, '0'));
  let time: DateTime;
  try {
    time = DateTime.fromParts({ year, month, day, hour, minute, second, microsecond });
  } catch (error) {
    if (error instanceof PyError) return undefined;
    throw error;
  }
  const zone = match[8];
  if (zone === undefined) return match[4] === undefined ? new Timestamp(time) : time;
  const [hours = 0, minutes = 0] = zone.slice(1).split(':').map(Number);
  const offset = hours * 60 + minutes;
  return offset < MINUTES_PER_DAY ? new Timestamp(time, zone.startsWith('-') ? -offset : offset) : undefined;
}
