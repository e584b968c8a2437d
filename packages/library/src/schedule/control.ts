import { type Context, defineFunction, param } from '@brine/plugin';
import { DEFAULT_TIME_FORMAT, parseWithFormat, readSchedule, schedulePath } from '@brine/schedule';
import { Dict, dict, dictAt, listAt, truthy } from '@brine/values';
import { openBoard } from './board.ts';
import { isInPillar, remove } from './edit.ts';
import { keywordsOf, shownItem } from './item.ts';

const [name, kwargs, test] = [param.text(), param.ignoredKeywords(), param.flag(false)];

const runJob = defineFunction({
  name: 'schedule.run_job',
  doc: 'Starts a scheduled job now. A disabled one needs `force`.',
  params: { name, force: param.flag(false) },
  run(context, { name: job, force }) {
    const item = shownItem(openBoard(context), job);
    if (!item) return { comment: `Job ${job} does not exist.`, result: false };
    if (!truthy(item.get('enabled')) && !force) return { comment: `Job ${job} is disabled.`, result: true };
    const obstacle = context.minion.ask('schedule.run', job);
    if (obstacle !== null) return { comment: `Failed to run job ${job} on minion: ${String(obstacle)}`, result: false };
    return { comment: `Scheduling Job ${job} on minion.`, result: true };
  },
});

const save = defineFunction({
  name: 'schedule.save',
  doc: 'Saves the jobs that do not come from pillar to `minion.d/_schedule.conf`.',
  params: { kwargs, test },
  run(context, args) {
    if (args.test) return { comment: 'Schedule would be saved.', result: true };
    context.minion.ask('schedule.change', [new Dict(), true]);
    return { comment: 'Schedule (non-pillar items) saved.', result: true };
  },
});

const reload = defineFunction({
  name: 'schedule.reload',
  doc: 'Takes up the jobs of a fresh pillar, and those in `minion.d/schedule.conf`.',
  params: {},
  run({ opts, pillar, minion }) {
    const comment: string[] = [];
    if (pillar.has('schedule')) {
      minion.refreshPillar();
      comment.push('Reloaded schedule from pillar on minion.');
    }
    const jobs = readSchedule(schedulePath(opts, 'schedule.conf'));
    if (jobs?.size === 0) {
      return {
        comment: [...comment, 'Failed to reload schedule on minion.  Saved file is empty or invalid.'],
        result: false,
      };
    }
    if (jobs) {
      minion.ask('schedule.change', [jobs, false]);
      comment.push('Reloaded schedule on minion from schedule.conf.');
    }
    return { comment, result: true };
  },
});

interface Exception {
  readonly name: string;
  readonly time_fmt: string;
  readonly test: boolean;
}

/** Adds each of `times` to the job's list of that name. */
function makeException(
  context: Context,
  args: Exception,
  times: Record<string, string>,
  words: [string, string, string],
) {
  const { name: job, time_fmt } = args;
  const [verb, participle, done] = words;
  if (!Object.values(times).every((time) => parseWithFormat(time, time_fmt))) {
    return { comment: 'Date string could not be parsed.', result: false };
  }
  const board = openBoard(context);
  const item = dictAt(board.all, job)?.copy();
  if (!item) return { comment: `Job ${job} does not exist.`, result: false };
  if (isInPillar(context, board, job)) return { comment: `Failed to ${verb} job ${job} in schedule.`, result: false };
  if (args.test || truthy(context.opts.get('test'))) {
    return { comment: `Job: ${job} would be ${participle} in schedule.`, result: true };
  }
  for (const [key, time] of Object.entries(times))
    item.set(key, [...(listAt(item, key) ?? []), dict({ time, time_fmt })]);
  board.change(job, item, false);
  return { comment: `${done} Job ${job} in schedule.`, result: true };
}

const EXCEPTION = { kwargs, time_fmt: param.text(DEFAULT_TIME_FORMAT), test };

const postponeJob = defineFunction({
  name: 'schedule.postpone_job',
  doc: 'Moves the run that is due at `current_time` to `new_time`.',
  params: { name, current_time: param.text(), new_time: param.text(), ...EXCEPTION },
  run(context, args) {
    const times = { skip_explicit: args.current_time, run_explicit: args.new_time };
    return makeException(context, args, times, ['postpone', 'postponed', 'Postponed']);
  },
});

const skipJob = defineFunction({
  name: 'schedule.skip_job',
  doc: 'Leaves out the run that is due at `current_time`.',
  params: { name, current_time: param.text(), ...EXCEPTION },
  run: (context, args) =>
    makeException(context, args, { skip_explicit: args.current_time }, ['skip', 'skipped', 'Added Skip']),
});

function handingOver(verb: 'copy' | 'move') {
  return defineFunction({
    name: `schedule.${verb}`,
    doc: `Adds a job to the minions of a target${verb === 'move' ? ', and then removes it here' : ''}. The master's \`peer\` option must allow \`schedule.add\`.`,
    params: { name, target: param.value(), kwargs, test },
    run(context, { name: job, target, test: isTest }) {
      const item = shownItem(openBoard(context), job);
      if (!item) return { comment: `Job ${job} does not exist.`, result: false };
      if (isTest)
        return { comment: `Job: ${job} would be ${verb === 'move' ? 'moved' : 'copied'} from schedule.`, result: true };
      const keywords = dict({ __kwarg__: true, name: job }).update(keywordsOf(item));
      const answers = context.call('publish.publish', [target, 'schedule.add', [keywords]]);
      if (!(answers instanceof Dict) || answers.size === 0) {
        return { comment: 'no servers answered the published schedule.add command', result: false };
      }
      const refusing = answers.keys().filter((id) => dictAt(answers, id)?.get('result') !== true);
      if (refusing.length > 0)
        return { comment: 'the following minions return False', result: false, minions: refusing };
      const minions = answers.keys();
      if (verb === 'copy') return { comment: `Copied Job ${job} from schedule to minion(s).`, result: true, minions };
      const { result, comment } = remove.call(context, { name: job });
      return { comment: result ? `Moved Job ${job} from schedule.` : comment, result, minions };
    },
  });
}

export const controlFunctions = [runJob, save, reload, postponeJob, skipJob, handingOver('copy'), handingOver('move')];
