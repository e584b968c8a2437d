import {
  type Args,
  type Context,
  type DefinedFunction,
  defineFunction,
  defineState,
  type FunctionSpec,
  failed,
  isPlan,
  type Outcome,
  type Param,
  type Params,
  type Plan,
  param,
  StateFailure,
} from '@brine/plugin';
import { closestName, type Dict, didYouMean, type Literal, str, type Value } from '@brine/values';
import { asPythonError, causeOf, isExpected } from './errors.ts';
import { expandUser, isAbsolute } from './paths.ts';

export type Step = Outcome | Plan;

/** A path in which `~` stands for a home folder. */
export const pathParam: Param<string> = {
  ...param.text(),
  typeLabel: 'a path',
  convert: (value) => expandUser(param.text().convert(value)),
};

/** Arguments that only Windows uses. Salt accepts and ignores them on Linux, so that one SLS can serve both. */
export const windowsParams = {
  win_owner: param.value(null),
  win_perms: param.value(null),
  win_deny_perms: param.value(null),
  win_inheritance: param.value(true),
};

/** Turns a fault of the host or of the input, whether in planning or in applying, into a failure that gives its cause. */
export function guarded(plan: () => Step, prefix = ''): Step {
  const run = <T>(action: () => T): T | Outcome => {
    try {
      return action();
    } catch (error) {
      if (error instanceof StateFailure) return failed(error.message);
      if (!isExpected(error)) throw error;
      return failed(prefix + causeOf(error));
    }
  };
  const step = run(plan);
  return isPlan(step) ? { ...step, apply: () => run(step.apply) } : step;
}

/** Carries out a step. */
export function outcomeOf(step: Step): Outcome {
  return isPlan(step) ? step.apply() : step;
}

/** Passes the outcome of a step, whenever that comes, through `change`. */
export function mapOutcome(step: Step, change: (outcome: Outcome) => Outcome): Step {
  return isPlan(step) ? { ...step, apply: () => change(step.apply()) } : change(step);
}

type FileStateParams = Params & { readonly name: Param<string> };

/** Declares a state whose `name` is a path. It is `guarded`, and reports the name with `~` expanded. */
export function defineFileState<P extends FileStateParams>(spec: Parameters<typeof defineState<P>>[0]) {
  return defineState<P>({
    ...spec,
    plan(context, args) {
      const { name } = args as Args<FileStateParams>;
      if (name === '') return failed(`Must provide name to ${spec.name}`);
      const step = mapOutcome(
        guarded(() => spec.plan(context, args)),
        (outcome) => ({ name, ...outcome }),
      );
      return { name, ...step };
    },
  });
}

/** Declares a function whose system errors read as Python's do. */
export function defineFileFunction<P extends Params, R extends Literal>(
  spec: FunctionSpec<P, R, Context>,
): DefinedFunction<P, R> {
  return defineFunction({
    ...spec,
    run(context, args) {
      try {
        return spec.run(context, args);
      } catch (error) {
        throw asPythonError(error);
      }
    },
  });
}

export function failUnlessAbsolute(name: string): void {
  if (!isAbsolute(name)) throw new StateFailure(`Specified file ${name} is not an absolute path`);
}

/** Unknown arguments become a template's variables. Without a template, or when they look like slips, they get a warning. */
export function warnOfStrays(context: Context, state: string, params: Params, strays: Dict, template: Value): void {
  if (strays.size === 0) return;
  const known = Object.keys(params).filter((key) => key !== 'kwargs');
  for (const key of strays.keys().map(str)) {
    if (template && closestName(key, known) === undefined) continue;
    const fate = template ? 'is only passed to the template' : 'is ignored';
    context.warn(`'${key}' is not an argument of ${state}, and ${fate}.${didYouMean(key, known)}`);
  }
}
