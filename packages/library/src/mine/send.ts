import { errorMessage } from '@brine/host';
import { wrapMineEntry } from '@brine/match';
import { CommandError, type Context, defineFunction, InvocationError, param } from '@brine/plugin';
import { Dict, sequenceItems, str, truthy, typeName, type Value } from '@brine/values';
import { deleteEntries, deleteEntry, storeEntries } from './store.ts';

/** One item of `mine_functions`. */
interface Definition {
  /** The name that the result is stored under. */
  readonly alias: string;
  /** Undefined when the alias is the function. */
  readonly fun: string | undefined;
  readonly args: Value[];
  readonly kwargs: Dict;
  readonly allowTgt: Value | undefined;
  readonly allowTgtType: Value | undefined;
}

/** Dictionaries among the arguments hold keywords. */
function define(alias: string, words: readonly Value[]): Definition {
  const kwargs = new Dict(words.flatMap((word) => (word instanceof Dict ? [...word] : [])));
  const [fun, allowTgt, allowTgtType] = ['mine_function', 'allow_tgt', 'allow_tgt_type'].map((key) => kwargs.pop(key));
  const args = words.filter((word) => !(word instanceof Dict));
  return { alias, fun: truthy(fun) ? str(fun ?? null) : undefined, args, kwargs, allowTgt, allowTgtType };
}

function definitionsOf(context: Context, functions: Dict): Definition[] {
  return [...functions].map(([alias, given]) => {
    const words = given instanceof Dict ? [given] : sequenceItems(given);
    if (!words && truthy(given)) {
      context.warn(`mine_functions: ${str(alias)} runs without arguments, since they are not a list or a dictionary`);
    }
    return define(str(alias), words ?? []);
  });
}

function configured(context: Context): Dict {
  const functions = context.call('config.merge', ['mine_functions', new Dict()]);
  if (functions instanceof Dict) return functions;
  if (!truthy(functions)) return new Dict();
  throw new CommandError(`mine_functions must be a dictionary of functions, not a ${typeName(functions)}`);
}

/** The entries of the functions that work. One that fails is logged, and keeps its earlier entry. */
function collect(context: Context, definitions: readonly Definition[]): Dict {
  const entries = new Dict();
  for (const { alias, fun = alias, args, kwargs, allowTgt, allowTgtType } of definitions) {
    try {
      // Readers would take a row of stars for the value.
      if (context.functions.get(fun)?.params.unmask && !kwargs.has('unmask')) kwargs.set('unmask', true);
      entries.set(alias, wrapMineEntry(context.call(fun, args, kwargs), allowTgt, allowTgtType));
    } catch (error) {
      context.log.error(`The mine function ${fun} failed: ${errorMessage(error)}`);
    }
  }
  return entries;
}

const update = defineFunction({
  name: 'mine.update',
  doc: 'Runs the configured `mine_functions`, or those that are given, and stores their results in the mine. `clear` removes every other entry.',
  params: { clear: param.flag(false), mine_functions: param.value(null) },
  run(context, { clear, mine_functions: given }) {
    const listed = sequenceItems(given)?.map((name): [Value, Value] => [name, []]);
    const functions = !truthy(given) ? configured(context) : listed ? new Dict(listed) : given;
    if (!(functions instanceof Dict)) throw new InvocationError('mine_functions must be a list or a dictionary');
    if (functions.size === 0) return null;
    return storeEntries(context, collect(context, definitionsOf(context, functions)), clear);
  },
});

const send = defineFunction({
  name: 'mine.send',
  doc: 'Runs a function and stores its result in the mine. With `mine_function`, that runs and `name` is an alias. `allow_tgt` and `allow_tgt_type` say which minions may read it.',
  params: { name: param.text(), args: param.rest(), kwargs: param.keywords() },
  run(context, { name, args, kwargs }) {
    const entries = collect(context, [define(name, [...args, kwargs])]);
    return entries.size > 0 && storeEntries(context, entries, false);
  },
});

const valid = defineFunction({
  name: 'mine.valid',
  doc: 'Lists the configured `mine_functions` that exist on this minion.',
  params: {},
  run(context) {
    const functions = configured(context);
    if (functions.size === 0) return null;
    const shown = new Dict();
    for (const { alias, fun, args, kwargs } of definitionsOf(context, functions)) {
      const found = context.functions.get(fun ?? alias);
      const given = functions.get(alias) ?? null;
      if (!found || found.unavailable?.(context))
        context.log.error(`The mine function ${fun ?? alias} is not available`);
      else if (fun) shown.set(alias, new Dict([[fun, [...args, ...[...kwargs].map((pair) => new Dict([pair]))]]]));
      else shown.set(alias, given instanceof Dict ? kwargs : given);
    }
    return shown;
  },
});

const remove = defineFunction({
  name: 'mine.delete',
  doc: "Removes one of this minion's entries from the mine.",
  params: { fun: param.text() },
  run: (context, { fun }) => deleteEntry(context, fun),
});

const flush = defineFunction({
  name: 'mine.flush',
  doc: "Removes all of this minion's entries from the mine.",
  params: {},
  run: deleteEntries,
});

export const sendingFunctions = [update, send, valid, remove, flush];
