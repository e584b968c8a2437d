import { errorMessage } from '@brine/host';
import { type Args, type Context, param } from '@brine/plugin';
import { destinationsOf } from '@brine/returners';
import { checkJob, INTERVAL_KEYS, namedTimes, parseCalendarTime, ScheduleProblem } from '@brine/schedule';
import { Dict, dict, dictAt, sequenceItems, str, type Value } from '@brine/values';
import type { Board } from './board.ts';

const any = param.value(null);

/** The keywords that describe a job, in the order in which Salt stores them. */
export const JOB_PARAMS = {
  function: any,
  seconds: any,
  minutes: any,
  hours: any,
  days: any,
  return_job: any,
  metadata: any,
  job_args: any,
  job_kwargs: any,
  maxrunning: any,
  enabled: any,
  jid_include: any,
  splay: any,
  range: any,
  when: any,
  once: any,
  once_fmt: any,
  cron: any,
  returner: any,
  after: any,
  return_config: any,
  return_kwargs: any,
  until: any,
  run_on_start: any,
  skip_during_range: any,
  run_after_skip_range: any,
};

export type JobArgs = Args<typeof JOB_PARAMS>;

const STORED_AS: Readonly<Record<string, string>> = { job_args: 'args', job_kwargs: 'kwargs' };
const DEFAULTS: Readonly<Record<string, Value>> = { maxrunning: 1, enabled: true, jid_include: true };

/** Salt's words for a timing that contradicts itself, which differ from function to function. */
export function conflictIn(args: JobArgs, prefix = '', rivals = '"when" or "cron" options'): string | undefined {
  const hasInterval = INTERVAL_KEYS.some((key) => args[key as keyof JobArgs] !== null);
  if (hasInterval && (args.when ?? args.cron) !== null) {
    return `${prefix}Unable to use "seconds", "minutes", "hours", or "days" with ${rivals}.`;
  }
  return args.when !== null && args.cron !== null
    ? 'Unable to use "when" and "cron" options together.  Ignoring.'
    : undefined;
}

/** The job as it is stored, or why there can be none. */
export function buildItem(context: Context, name: string, args: JobArgs): Dict | string {
  const whens = namedTimes(context);
  const problem = name === '' ? 'Job name is required.' : (conflictIn(args) ?? misfitIn(args, whens));
  if (problem) return problem;
  const item = new Dict();
  item.ordered = true;
  for (const key of Object.keys(JOB_PARAMS) as (keyof JobArgs)[]) {
    const value = args[key] ?? DEFAULTS[key];
    if (key === 'enabled') item.set('name', name);
    if (value !== undefined) item.set(STORED_AS[key] ?? key, fromText(value));
  }
  try {
    checkJob(item, whens, context.warn);
  } catch (error) {
    if (!(error instanceof ScheduleProblem)) throw error;
    return `Job ${name} cannot be scheduled: ${error.message}`;
  }
  try {
    destinationsOf(
      context.opts,
      dict({ ret: args.returner, ret_config: args.return_config, ret_kwargs: args.return_kwargs }),
    );
  } catch (error) {
    return `Job ${name} cannot be scheduled: ${errorMessage(error)}`;
  }
  return item;
}

function misfitIn({ job_args, job_kwargs, when }: JobArgs, whens: Dict): string | undefined {
  if (job_args !== null && !Array.isArray(job_args)) return 'job_args is not a list. please correct and try again.';
  if (job_kwargs !== null && !(job_kwargs instanceof Dict))
    return 'job_kwargs is not a dict. please correct and try again.';
  const isBad = (time: Value): boolean => typeof time === 'string' && !whens.has(time) && !parseCalendarTime(time);
  const bad = (sequenceItems(when) ?? [when]).find(isBad);
  return bad === undefined ? undefined : `Schedule item ${str(bad)} for "when" in invalid.`;
}

function fromText(value: Value): Value {
  return value === 'true' || value === 'false' ? value === 'true' : value;
}

/** A job as `schedule.list` shows it. Undefined if there is none of that name. */
export function shownItem(board: Board, name: string, source = board.all): Dict | undefined {
  const stored = dictAt(source, name);
  if (!stored) return undefined;
  const shown = ['name', ...Object.keys(JOB_PARAMS).map((key) => STORED_AS[key] ?? key)];
  const kept = [...stored].filter(([key, value]) => value !== null && shown.includes(str(key)));
  const item = new Dict(kept.map(([key, value]) => [key, fromText(value)]));
  const status = dictAt(board.status, name);
  // Salt's scheduler writes its defaults into a job as it comes to use them.
  const implied = { name: status && name, ...(status?.has('_last_run') && { jid_include: true, maxrunning: 1 }) };
  return item.update([...dict({ ...implied, enabled: true })].filter(([key]) => !item.has(key)));
}

/** The keywords with which `schedule.add` makes this job again. */
export function keywordsOf(item: Dict): Dict {
  const keys = Object.keys(JOB_PARAMS).filter((key) => item.has(STORED_AS[key] ?? key));
  return new Dict(keys.map((key) => [key, item.get(STORED_AS[key] ?? key) ?? null]));
}
