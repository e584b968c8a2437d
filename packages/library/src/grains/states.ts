import { defineState, failed, isPlan, type Outcome, type Plan, param, succeeded } from '@brine/plugin';
import { Dict, equals, str, traverse } from '@brine/values';
import { foreseeSet, set } from './setters.ts';

/** Salt reports a grain's path with colons, whichever delimiter it was written with. */
export function atPath(
  { name, delimiter }: { name: string; delimiter: string },
  plan: (path: string) => Outcome | Plan,
): Outcome | Plan {
  const path = name.replaceAll(delimiter, ':');
  const step = plan(path);
  return isPlan(step)
    ? { ...step, name: path, apply: () => ({ ...step.apply(), name: path }) }
    : { ...step, name: path };
}

export const exists = defineState({
  name: 'grains.exists',
  doc: 'Fails unless the grain exists.',
  params: { name: param.text(), delimiter: param.text(':') },
  plan: (context, args) =>
    atPath(args, (path) =>
      traverse(context.grains, path) === undefined ? failed('Grain does not exist') : succeeded('Grain exists'),
    ),
});

export const present = defineState({
  name: 'grains.present',
  doc: 'Keeps a grain at a value. Replacing a list or dictionary, or putting one in place of a plain value, needs force.',
  params: { name: param.text(), value: param.value(), delimiter: param.text(':'), force: param.flag(false) },
  plan: (context, { value, force, ...args }) =>
    atPath(args, (path) => {
      const existing = traverse(context.grains, path);
      if (existing !== undefined && equals(existing, value)) return succeeded('Grain is already set');
      return {
        comment: `Grain ${path} is set to be ${existing === undefined ? 'added' : 'changed'}`,
        changes: existing === undefined ? { new: path } : { changed: new Dict([[path, value]]) },
        foresee: () => foreseeSet(context, { key: path, val: value, force, destructive: false }),
        apply() {
          const outcome = set.call(context, { key: path, val: value, force });
          return outcome.result ? succeeded(`Set grain ${path} to ${str(value)}`, outcome.changes) : outcome;
        },
      };
    }),
});

export const absent = defineState({
  name: 'grains.absent',
  doc: 'Sets a grain to None, or with destructive removes it. A list or dictionary needs force.',
  params: { name: param.text(), destructive: param.flag(false), delimiter: param.text(':'), force: param.flag(false) },
  plan: (context, { destructive, force, ...args }) =>
    atPath(args, (path) => {
      const existing = traverse(context.grains, path);
      if (existing === undefined) return succeeded(`Grain ${path} does not exist`);
      if (existing === null && !destructive) return succeeded('Grain is already set');
      const changes = destructive ? { deleted: path } : { grain: path, value: null };
      const [planned, done] = destructive
        ? [`Grain ${path} is set to be deleted`, `Grain ${path} was deleted`]
        : [`Value for grain ${path} is set to be deleted (None)`, `Value for grain ${path} was set to None`];
      return {
        comment: planned,
        changes,
        foresee: () => ({ ...foreseeSet(context, { key: path, val: null, destructive, force }), changes }),
        apply() {
          const outcome = set.call(context, { key: path, val: null, destructive, force });
          return outcome.result ? succeeded(done, changes) : outcome;
        },
      };
    }),
});
