import { randomInt } from 'node:crypto';
import { InvocationError } from '@brine/plugin';
import {
  type Job,
  type Labels,
  readTable,
  type Table,
  TIME_FIELDS,
  type TimeField,
  type Times,
  writeTable,
} from './table.ts';

/** A change that has been worked out but not made. */
export interface Edit {
  readonly status: 'new' | 'updated' | 'present' | 'removed' | 'absent';
  /** Gives `crontab`'s complaint, if it has one. */
  commit(): string | undefined;
}

/** What old versions of Salt wrote for a job without an identifier. */
const NO_IDENTIFIER = 'NO ID SET';

const unchanged = (status: Edit['status']): Edit => ({ status, commit: () => undefined });

function changed(status: Edit['status'], user: string, table: Table): Edit {
  return { status, commit: () => writeTable(user, table) };
}

const identifierOf = ({ identifier }: Pick<Labels, 'identifier'>): string | null =>
  identifier && identifier !== NO_IDENTIFIER ? identifier : null;

/** A job that has an identifier is known by it, and any other by its command. */
function isSameJob(job: Job, wanted: Pick<Labels, 'cmd' | 'identifier'>): boolean {
  return identifierOf(job) === null ? job.cmd === wanted.cmd : job.identifier === wanted.identifier;
}

function refuseLineBreaks(texts: Readonly<Record<string, string | null>>): void {
  const broken = Object.keys(texts).find((what) => /[\r\n]/.test(texts[what] ?? ''));
  if (broken) throw new InvocationError(`The ${broken} of a cron entry cannot hold a line break`);
}

function without(table: Table, job: Job | undefined): Table {
  const isOther = (each: Job): boolean => each !== job;
  return { ...table, crons: table.crons.filter(isOther), special: table.special.filter(isOther) };
}

/** The bounds of a value that is left to chance: `random`, or `LOW:HIGH`. */
function chanceRange(field: TimeField, wanted: string, month: string): readonly [number, number] | undefined {
  const bounds = /^(\d+):(\d+)$/.exec(wanted)?.slice(1).map(Number);
  if (bounds) return [Math.min(...bounds), Math.max(...bounds)];
  const days = /^([13578]|1[02])$/.test(month) ? 31 : /^([469]|11)$/.test(month) ? 30 : 28;
  const whole = { minute: [0, 59], hour: [0, 23], daymonth: [1, days], month: [1, 12], dayweek: [0, 6] } as const;
  return wanted === 'random' ? whole[field] : undefined;
}

/** A value that chance has once chosen stays. */
function chooseTimes(wanted: Times, old: Times | undefined): Times {
  const times = { ...wanted };
  for (const field of ['month', 'minute', 'hour', 'daymonth', 'dayweek'] as const) {
    const value = wanted[field].trim().toLowerCase();
    if (!/^\S+$/.test(value))
      throw new InvocationError(`The ${field} of a cron entry must be one word, not '${value}'`);
    const range = chanceRange(field, value, times.month);
    const held = old?.[field] ?? '*';
    const isSettled = value === 'random' ? held !== '*' : range && Number(held) >= range[0] && Number(held) <= range[1];
    times[field] = isSettled ? held : range ? String(randomInt(range[0], range[1] + 1)) : value;
  }
  return times;
}

/** A comment of None leaves the present one. A job that changes moves to the end, as in Salt. */
export function putJob(user: string, wanted: Job): Edit {
  const { cmd, commented } = wanted;
  refuseLineBreaks({ command: cmd, identifier: wanted.identifier, schedule: 'spec' in wanted ? wanted.spec : null });
  const table = readTable(user);
  const old = [...table.crons, ...table.special].find((job) => isSameJob(job, wanted));
  const identifier = wanted.identifier ?? old?.identifier ?? null;
  const labels = { cmd, commented, identifier, comment: wanted.comment ?? old?.comment ?? null };
  const next = without(table, old);
  if ('spec' in wanted) next.special.push({ spec: wanted.spec, ...labels, comment: labels.comment?.trimEnd() ?? null });
  else next.crons.push({ ...chooseTimes(wanted, old && 'minute' in old ? old : undefined), ...labels });
  const job = ('spec' in wanted ? next.special : next.crons).at(-1);
  if (old && job && signatureOf(old) === signatureOf(job)) return unchanged('present');
  return changed(old ? 'updated' : 'new', user, next);
}

/** Leaves out what reading a comment back would lose. */
function signatureOf(job: Job): string {
  const when = 'spec' in job ? [job.spec] : TIME_FIELDS.map((field) => job[field]);
  const comment = (job.comment ?? '').replace(/^[# ]+/gm, '').trimEnd();
  return JSON.stringify([when, job.cmd, job.commented, identifierOf(job), comment]);
}

export interface JobFilter extends Pick<Labels, 'cmd' | 'identifier'> {
  readonly kind: 'crons' | 'special';
  readonly runsAt?: (job: Job) => boolean;
}

export function dropJob(user: string, filter: JobFilter): Edit {
  const table = readTable(user);
  const job = table[filter.kind].find((each) => isSameJob(each, filter) && (filter.runsAt?.(each) ?? true));
  return job ? changed('removed', user, without(table, job)) : unchanged('absent');
}

export function putVariable(user: string, name: string, given: string | null): Edit {
  refuseLineBreaks({ value: given });
  if (!/^[^\s=#@][^\s=]*$/.test(name)) throw new InvocationError(`'${name}' cannot name a variable in a crontab`);
  const value = given || '""';
  const table = readTable(user);
  const old = table.env.findLast((variable) => variable.name === name);
  if (old?.value === value) return unchanged('present');
  const env = [...table.env.filter((variable) => variable.name !== name), { name, value }];
  return changed(old ? 'updated' : 'new', user, { ...table, env });
}

export function dropVariable(user: string, name: string): Edit {
  const table = readTable(user);
  const env = table.env.filter((variable) => variable.name !== name);
  return env.length < table.env.length ? changed('removed', user, { ...table, env }) : unchanged('absent');
}
