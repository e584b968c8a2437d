import { readEntry } from '@brine/beacons';
import { type Context, defineState, isPlan, type Outcome, type Plan, param, succeeded } from '@brine/plugin';
import { Dict } from '@brine/values';
import { outcomeOf } from '../file/define.ts';
import { listBeacons, planAdding, planDeleting, planModifying, planSwitching, saveBeacons } from './changes.ts';

type Step = Outcome | Plan;

const resultOrder = ['name', 'result', 'changes', 'comment'] as const;
const [name, save, kwargs] = [param.text(), param.flag(false), param.ignoredKeywords()];

/** The state has other words for a change than the function. */
function worded(step: Step, comment: string): Step {
  return isPlan(step) ? { ...step, apply: () => ({ ...step.apply(), comment }) } : step;
}

function thenSaved(context: Context, args: { name: string; save: boolean }, step: Step): Step {
  if (!args.save || (!isPlan(step) && !step.result)) return step;
  return {
    comment: `${step.comment}\nBeacon ${args.name} would be saved`,
    changes: step.changes,
    apply() {
      const [{ comment, changes }, saved] = [outcomeOf(step), saveBeacons(context)];
      const last = saved.result ? `Beacon ${args.name} saved` : saved.comment;
      return { result: saved.result, comment: `${comment}\n${last}`, changes };
    },
  };
}

const present = defineState({
  name: 'beacon.present',
  doc: 'Keeps a beacon running, with the further arguments as its config. `save` makes it outlast a restart.',
  params: { name, save, kwargs: param.keywords() },
  resultOrder,
  plan(context, args) {
    const config = [...args.kwargs].map((pair) => new Dict([pair]));
    const step = listBeacons(context).all.has(args.name)
      ? worded(planModifying(context, args.name, config), `Modifying ${args.name} in beacons`)
      : worded(planAdding(context, args.name, config), `Adding ${args.name} to beacons`);
    return thenSaved(context, args, step);
  },
});

const absent = defineState({
  name: 'beacon.absent',
  doc: 'Removes a beacon. `save` removes it from `minion.d/beacons.conf` too.',
  params: { name, save, kwargs },
  resultOrder,
  plan(context, args) {
    const step = listBeacons(context).all.has(args.name)
      ? worded(planDeleting(context, args.name), `Removed ${args.name} from beacons`)
      : succeeded(`${args.name} not configured in beacons`);
    return thenSaved(context, args, step);
  },
});

function defineSwitch(enabled: boolean, words: (name: string) => { done: string; missing: string }) {
  return defineState({
    name: enabled ? 'beacon.enabled' : 'beacon.disabled',
    doc: `Keeps a configured beacon turned ${enabled ? 'on' : 'off'}.`,
    params: { name, kwargs },
    resultOrder,
    plan(context, args) {
      const [config, { done, missing }] = [listBeacons(context).all.get(args.name), words(args.name)];
      if (config === undefined) return succeeded(missing);
      if (readEntry(args.name, config).isEnabled === enabled) return succeeded(done);
      return worded(planSwitching(context, args.name, enabled), done);
    },
  });
}

export const beaconStates = [
  present,
  absent,
  defineSwitch(true, (name) => ({ done: `Enabled ${name} from beacons`, missing: `${name} not a configured beacon` })),
  defineSwitch(false, (name) => ({ done: `Disabled beacon ${name}.`, missing: `Job ${name} is not configured.` })),
];
