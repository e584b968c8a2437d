import { defineState, failed, type Outcome, type Plan, param, succeeded } from '@brine/plugin';
import { Dict, dict, truthy } from '@brine/values';
import { openBoard } from './board.ts';
import { type Answer, add, disabling, enabling, modify, remove, SAVING } from './edit.ts';
import { buildItem, JOB_PARAMS, shownItem } from './item.ts';

const PARAMS = { name: param.text(), kwargs: param.ignoredKeywords(), ...SAVING };
const resultOrder = ['name', 'result', 'changes', 'comment'] as const;

/** The plan for a function that can be tried with `test`. `changes` replaces those that it reports. */
function planOf(change: (test: boolean) => Answer, done: string, changes?: Dict, expected?: Dict): Outcome | Plan {
  const trial = change(true);
  if (!trial.result) return failed(String(trial.comment));
  return {
    comment: String(trial.comment),
    changes: changes ?? trial.changes,
    foresee: () => ({ changes: changes ?? expected ?? trial.changes }),
    apply() {
      const real = change(false);
      return real.result ? succeeded(done, changes ?? real.changes) : failed(String(real.comment));
    },
  };
}

const present = defineState({
  name: 'schedule.present',
  doc: 'Ensures that a job is in the schedule, with just these settings.',
  params: { ...PARAMS, ...JOB_PARAMS },
  resultOrder,
  plan(context, { kwargs: _, ...args }) {
    const { name } = args;
    if (!openBoard(context, args.offline).all.has(name)) {
      const adding = (test: boolean): Answer => add.call(context, { ...args, test });
      return planOf(adding, `Adding new job ${name} to schedule`, dict().set(name, 'added'));
    }
    const item = buildItem(context, name, args);
    if (typeof item === 'string') return failed(item);
    const modifying = (test: boolean): Answer => modify.call(context, { ...args, test });
    const { result, changes } = modifying(true);
    if (result && changes?.size === 0) return succeeded(`Job ${name} in correct state`);
    return planOf(modifying, `Modifying job ${name} in schedule`);
  },
});

const absent = defineState({
  name: 'schedule.absent',
  doc: 'Ensures that a job is not in the schedule.',
  params: PARAMS,
  resultOrder,
  plan(context, { name, persist, offline }) {
    if (!openBoard(context, offline).all.has(name)) return succeeded(`Job ${name} not present in schedule`);
    return planOf(
      (test) => remove.call(context, { name, persist, offline, test }),
      `Removed job ${name} from schedule`,
      undefined,
      new Dict([[name, 'removed']]),
    );
  },
});

function switched(state: 'enabled' | 'disabled') {
  const isOn = state === 'enabled';
  return defineState({
    name: `schedule.${state}`,
    doc: `Ensures that a job is ${state}, if it is in the schedule.`,
    params: PARAMS,
    resultOrder,
    plan(context, { name, persist, offline }) {
      const item = shownItem(openBoard(context, offline), name);
      if (!item) return succeeded(`Job ${name} not present in schedule`);
      const done = `${isOn ? 'Enabled' : 'Disabled'} job ${name} from schedule`;
      if (truthy(item.get('enabled')) === isOn) return succeeded(done);
      const { job } = isOn ? enabling : disabling;
      return planOf((test) => job.call(context, { name, persist, offline, test }), done, dict());
    },
  });
}

export const scheduleStates = [present, absent, switched('enabled'), switched('disabled')];
