import {
  type Context,
  defineState,
  failed,
  isPlan,
  param,
  type StateContext,
  StateFailure,
  succeeded,
} from '@brine/plugin';
import type { Fields } from '@brine/values';
import { guarded, mapOutcome, type Step } from '../../file/define.ts';
import { answerOf, currentChoice, isRegistered, runAlternatives, unavailable } from '../alternatives.ts';

const CHOICE_PARAMS = { name: param.text(), path: param.text() };

/** Salt repeats these states' arguments in their results. */
function echoing({ test }: StateContext, extra: Fields, plan: () => Step): Step {
  const step = guarded(plan);
  // A plan has no place for them.
  if (test && isPlan(step)) return { result: null, comment: step.comment, extra };
  return mapOutcome(step, (outcome) => ({ ...outcome, extra }));
}

function change(context: Context, verb: string, words: string[]): string {
  const result = runAlternatives(context, verb, words);
  if (result.status !== 0) throw new StateFailure(`Alternative for ${words[0]} not updated: ${answerOf(result)}`);
  return result.stdout;
}

const install = defineState({
  name: 'alternatives.install',
  doc: 'Keeps `path` among the choices of the group `name`, whose link is `link`. The priority of an existing choice is left alone.',
  unavailable,
  params: { name: param.text(), link: param.text(), path: param.text(), priority: param.integer() },
  plan: (context, { name, link, path, priority }) =>
    echoing(context, { link, path, priority }, () => {
      if (isRegistered(context, name, path)) return succeeded(`Alternative ${path} for ${name} is already registered`);
      return {
        comment: `Alternative will be set for ${name} to ${path} with priority ${priority}`,
        apply() {
          const result = runAlternatives(context, 'install', [link, name, path], priority);
          if (result.status !== 0) return failed(`Alternative for ${name} not installed: ${answerOf(result)}`);
          const comment =
            currentChoice(name) === path
              ? `Alternative for ${name} set to path ${path} with priority ${priority}`
              : `Alternative ${path} for ${name} registered with priority ${priority} and not set to default`;
          return succeeded(comment, { name, link, path, priority });
        },
      };
    }),
});

const remove = defineState({
  name: 'alternatives.remove',
  doc: 'Keeps `path` out of the choices of the group `name`.',
  unavailable,
  params: CHOICE_PARAMS,
  plan: (context, { name, path }) =>
    echoing(context, { path }, () => {
      if (!isRegistered(context, name, path)) {
        const current = currentChoice(name);
        return succeeded(
          `Alternative for ${name} ${current ? `is set to it's default path ${current}` : "doesn't exist"}`,
        );
      }
      return {
        comment: `Alternative for ${name} will be removed`,
        apply() {
          change(context, 'remove', [name, path]);
          const current = currentChoice(name);
          if (!current) return succeeded(`Alternative for ${name} removed`);
          return succeeded(`Alternative for ${name} removed. Falling back to path ${current}`, { path: current });
        },
      };
    }),
});

const auto = defineState({
  name: 'alternatives.auto',
  doc: 'Keeps the group `name` following its choice of highest priority.',
  unavailable,
  params: { name: param.text() },
  plan: (context, { name }) =>
    guarded(() => {
      const { stdout } = runAlternatives(context, 'display', [name]);
      if (/^.* - (auto mode|status is auto\.)/.test(stdout)) return succeeded(`${name} already in auto mode`);
      return {
        comment: `${name} will be put in auto mode`,
        apply: () => succeeded('', { result: change(context, 'auto', [name]) }),
      };
    }),
});

const set = defineState({
  name: 'alternatives.set',
  doc: 'Keeps the group `name` leading to `path`, which must be one of its choices.',
  unavailable,
  params: CHOICE_PARAMS,
  plan: (context, { name, path }) =>
    echoing(context, { path }, () => {
      if (currentChoice(name) === path) return succeeded(`Alternative for ${name} already set to ${path}`);
      if (!isRegistered(context, name, path)) return failed(`Alternative ${path} for ${name} doesn't exist`);
      return {
        comment: `Alternative for ${name} will be set to path ${path}`,
        apply() {
          change(context, 'set', [name, path]);
          return succeeded(`Alternative for ${name} set to path ${path}`, { path });
        },
      };
    }),
});

export const alternativesStates = [install, remove, auto, set];
