import { TARGET_TYPES } from '@brine/match';
import { type Context, defineFunction, InvocationError, param } from '@brine/plugin';
import {
  Dict,
  deepCopy,
  deepUpdate,
  didYouMean,
  PyError,
  repr,
  sequenceItems,
  truthy,
  type Value,
} from '@brine/values';
import { matchesMinion } from './matchers.ts';

const targeting = { tgt_type: param.text('compound'), minion_id: param.text(null) };
const merging = { merge: param.value(null), merge_lists: param.flag(false) };

function minionTest(context: Context, args: { tgt_type: string; minion_id: string | null }): (tgt: Value) => boolean {
  // Salt knows the list matcher here only by the name of its Python function.
  const type = args.tgt_type === 'list_' ? 'list' : args.tgt_type;
  if (!TARGET_TYPES.includes(type)) {
    throw new InvocationError(`Unknown tgt_type ${repr(type)}.${didYouMean(type, TARGET_TYPES)}`);
  }
  return (tgt) => matchesMinion(context, type, { tgt, minion_id: args.minion_id });
}

function withMerge(chosen: Value, { merge, merge_lists }: { merge: Value; merge_lists: boolean }): Value {
  if (!truthy(merge)) return chosen;
  if (!(merge instanceof Dict)) throw new PyError('SaltException', 'filter_by merge argument must be a dictionary.');
  if (chosen === null) return merge;
  if (!(chosen instanceof Dict))
    throw new PyError('TypeError', 'Cannot update using non-dict types in dictupdate.update()');
  return deepUpdate(chosen, deepCopy(merge), merge_lists);
}

export const filterBy = defineFunction({
  name: 'match.filter_by',
  doc: 'Gives the value of the first key of `lookup` that, as a target, matches this minion, with `merge` merged over it. If none does, it gives the value of the key named by `default`.',
  params: { lookup: param.dict(), ...targeting, ...merging, default: param.value('default') },
  run(context, args) {
    const matches = minionTest(context, args);
    const entry = [...args.lookup].find(([target]) => matches(target));
    return entry ? withMerge(entry[1], args) : (args.lookup.get(args.default) ?? null);
  },
});

export const searchBy = defineFunction({
  name: 'match.search_by',
  doc: 'Given lists of targets by name, lists the name of each target that matches this minion. Gives None if none does.',
  params: { lookup: param.dict(), ...targeting },
  run(context, args) {
    const matches = minionTest(context, args);
    const names = [...args.lookup].flatMap(([name, targets]) =>
      (sequenceItems(targets) ?? [targets]).filter(matches).map(() => name),
    );
    return names.length > 0 ? names : null;
  },
});

export const ifelse = defineFunction({
  name: 'match.ifelse',
  doc: 'Takes pairs of a condition and a value, and then a default. Gives the value of the first condition that is True or a target that matches this minion.',
  params: { args: param.rest(), ...targeting, ...merging },
  run(context, { args, ...options }) {
    if (args.length % 2 === 0) {
      throw new PyError('SaltException', 'The ifelse function must have an odd number of arguments!');
    }
    const matches = minionTest(context, options);
    for (let index = 0; index + 1 < args.length; index += 2) {
      const [condition, value] = args.slice(index) as [Value, Value];
      if (typeof condition === 'boolean' ? condition : matches(condition)) return withMerge(value, options);
    }
    return args.at(-1) ?? null;
  },
});
