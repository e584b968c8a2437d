// Whether a service starts at boot, and whether it may start at all.
import { CommandError, type Context, defineState, failed, param, reporting, succeeded } from '@brine/plugin';
import { Dict } from '@brine/values';
import { guarded, type Step } from '../file/define.ts';
import { UNMASK_PARAMS } from './functions.ts';
import type { ServiceOptions } from './provider.ts';
import { providerOf, withoutProvider as unavailable } from './providers.ts';

export const SERVICE_PARAMS = { kwargs: param.ignoredKeywords(), no_block: param.flag(null), ...UNMASK_PARAMS };

/** How the comments on enabling and disabling describe the service: after success, then after each kind of failure. */
const CONDITIONS = {
  untouched: ['is in the desired state', 'but the service was already running', 'but the service was already running'],
  running: ['is running', 'but the service is running', 'and is running'],
  dead: ['is dead', 'and the service is dead', 'and the service is dead'],
} as const;

export function planBoot(
  context: Context,
  args: ServiceOptions & { readonly name: string },
  enable: boolean,
  condition: keyof typeof CONDITIONS,
): Step {
  const provider = providerOf(context);
  const { name } = args;
  const word = enable ? 'enabled' : 'disabled';
  const [now, notEnabled, notDisabled] = CONDITIONS[condition];
  const isDone = (): boolean => provider.isEnabled(context, name, args) === enable;
  if (isDone()) return succeeded(`Service ${name} is already ${word}, and ${now}`);
  const failure = enable
    ? `Failed when setting service ${name} to start at boot, ${notEnabled}`
    : `Failed when setting service ${name} to not start at boot, ${notDisabled}`;
  return {
    comment: `Service ${name} set to be ${word}`,
    foresee: reporting(new Dict([[name, true]])),
    apply() {
      try {
        if (!provider.setEnabled(context, name, enable, args)) return failed(failure);
      } catch (error) {
        if (!(error instanceof CommandError)) throw error;
        return failed(`${failure}. Additional information follows:\n\n${error.message}`);
      }
      // A static unit stays as it is.
      return succeeded(`Service ${name} has been ${word}, and ${now}`, new Dict(isDone() ? [[name, true]] : []));
    },
  };
}

/** For a service that does not exist. In a dry run, an earlier state may be about to install it. */
export function planAbsent(name: string, wouldBe: string, result: boolean): Step {
  const comment = `The named service ${name} is not available`;
  return {
    comment: `Service ${name} not present; if created in this state run, it would have been ${wouldBe}`,
    foresee: () => (result ? { isSettled: true } : { failure: comment }),
    apply: () => ({ result, comment }),
  };
}

const enabled = defineState({
  name: 'service.enabled',
  doc: 'Keeps a service set to start at boot, without starting it now.',
  unavailable,
  params: { name: param.text(), ...SERVICE_PARAMS, root: param.text(null) },
  plan: (context, args) =>
    guarded(() =>
      providerOf(context).exists(context, args.name)
        ? planBoot(context, args, true, 'untouched')
        : planAbsent(args.name, 'enabled', false),
    ),
  onWatch: () => failed('Unable to trigger watch for service.enabled'),
});

const disabled = defineState({
  name: 'service.disabled',
  doc: 'Keeps a service from starting at boot, without stopping it now.',
  unavailable,
  params: enabled.params,
  plan: (context, args) =>
    guarded(() =>
      providerOf(context).exists(context, args.name)
        ? planBoot(context, args, false, 'untouched')
        : succeeded(`The named service ${args.name} is not available`),
    ),
  onWatch: () => failed('Unable to trigger watch for service.disabled'),
});

export function planMask(context: Context, name: string, masked: boolean, runtime: boolean): Step {
  const { masks } = providerOf(context);
  if (!masks) return failed('Service masking not available on this minion');
  const prefix = runtime ? 'runtime ' : '';
  const word = prefix + (masked ? 'masked' : 'unmasked');
  const isDone = (): boolean => masks.has(name, runtime, {}) === masked;
  if (isDone()) return succeeded(`Service ${name} ${masked ? 'is' : 'was'} already ${word}`);
  const changes = { [`${prefix}masked`]: { old: !masked, new: masked } };
  return {
    comment: `Service ${name} would be ${word}`,
    changes,
    apply() {
      masks.set(context, name, masked, runtime, {});
      if (isDone()) return succeeded(`Service ${name} was ${word}`, changes);
      return failed(`Failed to ${masked ? 'mask' : 'unmask'} service ${name}`);
    },
  };
}

function defineMaskState(name: string, masked: boolean, doc: string) {
  return defineState({
    name,
    doc,
    unavailable,
    params: { name: param.text(), runtime: param.flag(false) },
    plan: (context, args) => guarded(() => planMask(context, args.name, masked, args.runtime)),
    onWatch: () => failed(`Unable to trigger watch for ${name}`),
  });
}

export const bootStates = [
  enabled,
  disabled,
  defineMaskState(
    'service.masked',
    true,
    'Keeps a systemd unit from being started: with `runtime`, until the next boot.',
  ),
  defineMaskState(
    'service.unmasked',
    false,
    'Lifts the lasting mask of a systemd unit, or with `runtime` the passing one.',
  ),
];
