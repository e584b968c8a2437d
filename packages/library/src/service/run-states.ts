// Whether a service runs now.

import { sleepSync } from '@brine/host';
import {
  type Args,
  type Context,
  defineState,
  type Foresight,
  failed,
  isPlan,
  type Outcome,
  param,
  reporting,
  succeeded,
} from '@brine/plugin';
import { Dict, str, toValue } from '@brine/values';
import { guarded, outcomeOf, type Step } from '../file/define.ts';
import { foresightOf } from '../file/foresight.ts';
import { switchParam } from '../pkg/params.ts';
import { planAbsent, planBoot, planMask, SERVICE_PARAMS } from './boot-states.ts';
import type { Action } from './provider.ts';
import { providerOf, withoutProvider as unavailable } from './providers.ts';

const params = {
  name: param.text(),
  enable: switchParam(null),
  sig: param.text(null),
  init_delay: param.number(null),
  ...SERVICE_PARAMS,
  reload: param.flag(false),
  force: param.flag(false),
  // Neither init system has a fuller restart than the usual one.
  full_restart: param.flag(false),
  // Only Windows uses it.
  timeout: param.value(null),
  enabled: param.value(null),
};
type RunArgs = Args<typeof params>;

const OFFLINE = succeeded('Running in OFFLINE mode. Nothing to do');

const GOALS = {
  running: { action: 'start', absent: 'started', planned: 'is set to start', failure: 'failed to start' },
  dead: { action: 'stop', absent: 'stopped', planned: 'is set to be killed', failure: 'failed to die' },
} as const;
type Goal = keyof typeof GOALS;

function conditionOf(context: Context, { name, sig }: RunArgs): Goal {
  return providerOf(context).isRunning(context, name, sig) ? 'running' : 'dead';
}

function planGoal(context: Context, args: RunArgs, goal: Goal): Step {
  const provider = providerOf(context);
  const { name, enable } = args;
  if (args.enabled !== null) {
    return failed(`Service ${name} uses non-existent option "enabled".  Perhaps "enable" option was intended?`);
  }
  if (provider.isOffline()) return OFFLINE;
  if (!provider.exists(context, name)) return planAbsent(name, GOALS[goal].absent, goal === 'dead');
  const unmasking = goal === 'running' && args.unmask ? planMask(context, name, false, args.unmask_runtime) : undefined;
  if (conditionOf(context, args) !== goal) {
    const comment = `Service ${name} ${GOALS[goal].planned}`;
    const foresee = (): Foresight => {
      const boot = enable === null ? undefined : planBoot(context, args, enable, goal);
      return boot?.foresee?.() ?? { changes: new Dict([[name, goal === 'running']]) };
    };
    return after(unmasking, { comment, foresee, apply: () => reach(context, args, goal) });
  }
  const boot = enable === null ? undefined : planBoot(context, args, enable, 'untouched');
  return after(unmasking, boot && isPlan(boot) ? boot : succeeded(`The service ${name} is already ${goal}`));
}

/** Does `first`, if there is one, before `step`. Its comment goes last. */
function after(first: Step | undefined, step: Step): Step {
  if (!first) return step;
  const joined = (main: Step, other: Step): string => `${main.comment}\n${other.comment}`;
  if (!isPlan(first) && !isPlan(step)) return { ...step, comment: joined(step, first) };
  return {
    comment: joined(step, first),
    foresee: () => ({ changes: foresightOf(step).changes ?? first.changes }),
    apply() {
      const earlier = outcomeOf(first);
      const outcome = outcomeOf(step);
      return { changes: earlier.changes, ...outcome, comment: joined(outcome, earlier) };
    },
  };
}

function reach(context: Context, args: RunArgs, goal: Goal): Outcome {
  const { name, enable, init_delay } = args;
  const obeyed = providerOf(context).control(context, GOALS[goal].action, name, args);
  if (obeyed && init_delay) sleepSync(init_delay * 1000);
  const opposite = goal === 'running' ? 'dead' : 'running';
  const condition = obeyed ? conditionOf(context, args) : opposite;
  const success = goal === 'running' ? `Started service ${name}` : `Service ${name} was killed`;
  const own = condition === goal ? success : `Service ${name} ${GOALS[goal].failure}`;
  const boot = enable === null ? undefined : outcomeOf(planBoot(context, args, enable, condition));
  const delay =
    obeyed && init_delay && goal === 'running' ? `\nDelayed return for ${str(toValue(init_delay))} seconds` : '';
  return {
    result: condition === goal && boot?.result !== false,
    comment: (boot?.comment ?? own) + delay,
    changes: boot?.changes ?? new Dict(condition === goal ? [[name, goal === 'running']] : []),
  };
}

function reactionOf(context: Context, args: RunArgs, goal: Goal): [Action, verb: string] | undefined {
  const isRunning = conditionOf(context, args) === 'running';
  if (goal === 'dead') return isRunning ? ['stop', 'stop'] : undefined;
  if (!isRunning) return ['start', 'start'];
  if (!args.reload) return ['restart', 'restart'];
  return args.force ? ['force-reload', 'forcefully reload'] : ['reload', 'reload'];
}

function planReaction(context: Context, args: RunArgs, goal: Goal): Step {
  const provider = providerOf(context);
  if (provider.isOffline()) return OFFLINE;
  const [action, verb] = reactionOf(context, args, goal) ?? [];
  if (!action) return succeeded('Service is already stopped');
  const done = action === 'stop' ? 'stopped' : `${verb}ed`;
  return {
    comment: `Service is set to be ${done}`,
    foresee: reporting(new Dict([[args.name, true]])),
    apply() {
      // Clears what a service that died has left behind, such as a pid file.
      if (action === 'start') provider.control(context, 'stop', args.name, {});
      const result = provider.control(context, action, args.name, args);
      if (args.init_delay) sleepSync(args.init_delay * 1000);
      const comment = result ? `Service ${done}` : `Failed to ${verb} the service`;
      return { result, comment, changes: new Dict([[args.name, result]]) };
    },
  };
}

function defineRunState(goal: Goal, doc: string) {
  return defineState({
    name: `service.${goal}`,
    doc: `${doc} \`enable\` also sets whether it starts at boot. Without systemd, \`sig\` finds it among the processes.`,
    unavailable,
    params,
    plan: (context, args) => guarded(() => planGoal(context, args, goal)),
    onWatch: (context, args) => guarded(() => planReaction(context, args, goal)),
  });
}

export const runStates = [
  defineRunState(
    'running',
    'Keeps a service running, and restarts it, or with `reload` reloads it, when a watched state changes.',
  ),
  defineRunState('dead', 'Keeps a service stopped.'),
];
