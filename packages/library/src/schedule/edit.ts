import { type Context, defineFunction, param } from '@brine/plugin';
import { GLOBAL_KEYS } from '@brine/schedule';
import { Dict, dict, dictAt, equals, str, truthy, type Value } from '@brine/values';
import { type Board, openBoard } from './board.ts';
import { buildItem, conflictIn, JOB_PARAMS, shownItem } from './item.ts';

export const SAVING = { persist: param.flag(true), offline: param.flag(false) };
export const CHANGING = { kwargs: param.ignoredKeywords(), test: param.flag(false), ...SAVING };
const [name, kwargs] = [param.text(), param.ignoredKeywords()];

export type Answer = { comment: string | string[]; result: boolean; changes?: Dict };

export function answer(result: boolean, comment: Answer['comment'], job?: string, change?: Value): Answer {
  return { comment, result, changes: new Dict(job === undefined ? [] : [[job, change ?? null]]) };
}

/** A job of the pillar would come back, as it was, with the next refresh. */
export function isInPillar({ log }: Context, board: Board, job: string): boolean {
  const isOnlyThere = board.pillar.has(job) && !board.own.has(job);
  if (isOnlyThere) log.warning(`The scheduled job '${job}' comes from pillar, and can be changed only there`);
  return isOnlyThere;
}

const buildScheduleItem = defineFunction({
  name: 'schedule.build_schedule_item',
  doc: 'Gives a job as `schedule.add` would store it.',
  params: { name, kwargs, ...JOB_PARAMS },
  run(context, args) {
    const item = buildItem(context, args.name, args);
    return typeof item === 'string' ? { comment: item, result: false } : item;
  },
});

export const add = defineFunction({
  name: 'schedule.add',
  doc: "Adds a job to the schedule, and saves it unless `persist` is False. The function's arguments are `job_args` and `job_kwargs`.",
  params: { name, ...CHANGING, ...JOB_PARAMS },
  run(context, args): Answer {
    const [job, board] = [args.name, openBoard(context, args.offline)];
    if (board.all.has(job)) return answer(false, `Job ${job} already exists in schedule.`);
    if (GLOBAL_KEYS.includes(job)) return answer(false, `A job cannot be named ${job}.`);
    const conflict = conflictIn(args, 'Error: ');
    if (conflict) return answer(false, conflict);
    const item = buildItem(context, job, args);
    if (typeof item === 'string') return { comment: item, result: false };
    if (args.test) return answer(true, `Job: ${job} would be added to schedule.`);
    board.change(job, item, args.persist);
    return answer(true, `Added job: ${job} to schedule.`, job, 'added');
  },
});

export const modify = defineFunction({
  name: 'schedule.modify',
  doc: 'Replaces a job with what is given. Only its function is kept from before.',
  params: { name, ...CHANGING, ...JOB_PARAMS },
  run(context, args): Answer {
    const [job, board] = [args.name, openBoard(context, args.offline)];
    const ending = (result: boolean, comment: string, changes = new Dict()): Answer => ({ comment, changes, result });
    const conflict = conflictIn(args, 'Error: ', '"when" option');
    if (conflict) return ending(false, conflict);
    const old = shownItem(board, job);
    if (!old) return ending(false, `Job ${job} does not exist in schedule.`);
    const item = buildItem(context, job, { ...args, function: args.function ?? old.get('function') ?? null });
    if (typeof item === 'string') return { comment: item, result: false };
    if (equals(item, old)) return ending(true, `Job ${job} in correct state`);
    if (isInPillar(context, board, job)) return ending(false, `Failed to modify job ${job} in schedule.`);
    const changes = new Dict([[job, dict({ old, new: item })]]);
    if (args.test) return ending(true, `Job: ${job} would be modified in schedule.`, changes);
    board.change(job, item, args.persist);
    return ending(true, `Modified job: ${job} in schedule.`, changes);
  },
});

export const remove = defineFunction({
  name: 'schedule.delete',
  doc: 'Removes a job from the schedule.',
  params: { name, ...CHANGING },
  run(context, { name: job, test, persist, offline }): Answer {
    const board = openBoard(context, offline);
    if (!board.all.has(job)) return answer(false, `Job ${job} does not exist.`);
    if (isInPillar(context, board, job)) return answer(false, `Failed to delete job ${job} from schedule.`);
    if (test) return answer(true, `Job: ${job} would be deleted from schedule.`);
    board.change(job, null, persist);
    return answer(true, `Deleted Job ${job} from schedule.`, job, 'removed');
  },
});

const purge = defineFunction({
  name: 'schedule.purge',
  doc: "Removes every job, except the minion's own and those from pillar.",
  params: CHANGING,
  run(context, { test, persist, offline }) {
    const [board, changes] = [openBoard(context, offline), new Dict()];
    const jobs = board.all
      .keys()
      .map(str)
      .filter((job) => job !== 'enabled' && !job.startsWith('__'));
    const comment = jobs.map((job) => {
      if (isInPillar(context, board, job)) return `Failed to delete job ${job} from schedule.`;
      if (test) return `Job: ${job} would be deleted from schedule.`;
      board.change(job, null, persist);
      changes.set(job, 'removed');
      return `Deleted job: ${job} from schedule.`;
    });
    return { comment, changes, result: true };
  },
});

function switches(verb: 'enable' | 'disable') {
  const [isOn, done] = [verb === 'enable', verb === 'enable' ? 'Enabled' : 'Disabled'];
  const job = defineFunction({
    name: `schedule.${verb}_job`,
    doc: `${done.replace(/d$/, 's')} one job.`,
    params: { name, ...CHANGING },
    run(context, { name: key, test, persist, offline }): Answer {
      const board = openBoard(context, offline);
      const item = dictAt(board.all, key);
      if (!item) return answer(false, `Job ${key} does not exist.`);
      const isSo = truthy(item.get('enabled') ?? true) === isOn;
      if (!isSo && isInPillar(context, board, key)) return answer(false, `Failed to ${verb} job ${key} in schedule.`);
      if (test || truthy(context.opts.get('test'))) return answer(true, `Job: ${key} would be ${verb}d in schedule.`);
      if (board.own.has(key)) board.change(key, item.copy().set('enabled', isOn), persist);
      return answer(true, `${done} Job ${key} in schedule.`, key, `${verb}d`);
    },
  });
  const whole = defineFunction({
    name: `schedule.${verb}`,
    doc: `${done.replace(/d$/, 's')} the schedule as a whole. Each job keeps its own setting.`,
    params: CHANGING,
    run(context, { test, persist, offline }) {
      if (test) return { comment: `Schedule would be ${verb}d.`, changes: {}, result: true };
      openBoard(context, offline).change('enabled', isOn, persist);
      return { comment: `${done} schedule on minion.`, changes: { schedule: `${verb}d` }, result: true };
    },
  });
  return { job, whole };
}

export const [enabling, disabling] = [switches('enable'), switches('disable')];

export const editingFunctions = [
  buildScheduleItem,
  add,
  modify,
  remove,
  purge,
  ...Object.values(enabling),
  ...Object.values(disabling),
];
