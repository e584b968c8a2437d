import { defineFunction, InvocationError, param } from '@brine/plugin';
import { DEFAULT_TIME_FORMAT, GLOBAL_KEYS, readSchedule, schedulePath } from '@brine/schedule';
import { DateTime, Dict, dict, dictAt, str, truthy } from '@brine/values';
import { dumpYaml } from '@brine/yaml';
import { openBoard } from './board.ts';
import { shownItem } from './item.ts';

const list = defineFunction({
  name: 'schedule.list',
  doc: "Lists the scheduled jobs, as YAML unless `return_yaml` is False. `where` is `opts` or `pillar`; `show_all` includes the minion's own jobs; `offline` reads the saved file.",
  params: {
    show_all: param.flag(false),
    show_disabled: param.flag(true),
    where: param.text(null),
    return_yaml: param.flag(true),
    offline: param.flag(false),
  },
  run(context, { show_all, show_disabled, where, return_yaml, offline }): Dict | string {
    if (where !== null && where !== 'opts' && where !== 'pillar')
      throw new InvocationError('where must be opts or pillar');
    const board = openBoard(context, offline);
    const source = where === null || offline ? board.all : where === 'opts' ? board.own : board.pillar;
    const saved = return_yaml ? (readSchedule(schedulePath(context.opts)) ?? new Dict()) : undefined;
    const schedule = new Dict();
    for (const [key, value] of source) {
      const item = GLOBAL_KEYS.includes(str(key)) ? undefined : shownItem(board, str(key), source);
      if ((str(key).startsWith('__') && !show_all) || (item && !show_disabled && !truthy(item.get('enabled'))))
        continue;
      if (saved) item?.set('saved', saved.has(key));
      schedule.set(key, item ?? value);
    }
    return return_yaml ? dumpYaml(dict({ schedule }), { defaultFlowStyle: false }) : schedule;
  },
});

const isEnabled = defineFunction({
  name: 'schedule.is_enabled',
  doc: 'Gives a job, whose `enabled` key has the answer. Without a name, tells whether the schedule as a whole is enabled.',
  params: { name: param.text(null) },
  run(context, { name }) {
    const board = openBoard(context);
    return name ? (shownItem(board, name) ?? new Dict()) : (board.all.get('enabled') ?? true);
  },
});

const jobStatus = defineFunction({
  name: 'schedule.job_status',
  doc: 'Gives a job with its last and next run, why it was last skipped, and what is wrong with it.',
  params: { name: param.text(), time_fmt: param.text(DEFAULT_TIME_FORMAT) },
  run(context, { name, time_fmt }): Dict {
    const board = openBoard(context);
    const job =
      dictAt(board.all, name)
        ?.copy()
        .update(shownItem(board, name) ?? []) ?? new Dict();
    for (const [key, value] of dictAt(board.status, name) ?? []) {
      job.set(key, value instanceof DateTime ? value.strftime(time_fmt) : value);
    }
    return job;
  },
});

const nextFireTime = defineFunction({
  name: 'schedule.show_next_fire_time',
  doc: 'Tells when a job is next due, with its splay.',
  params: { name: param.text(), kwargs: param.ignoredKeywords() },
  run: (context, { name }) => ({
    result: true,
    next_fire_time: jobStatus.call(context, { name }).get('_next_fire_time') ?? null,
  }),
});

export const listingFunctions = [list, isEnabled, jobStatus, nextFireTime];
