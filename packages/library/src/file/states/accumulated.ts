import { type Context, defineState, failed, param, succeeded } from '@brine/plugin';
import { Dict, includes, listAt, sequenceItems, str, textAt, type Value } from '@brine/values';

interface Accumulator {
  readonly items: Value[];
  /** The IDs of the states that it was declared for. */
  readonly users: Set<Value>;
}

/** By file name, then by accumulator name. */
const accumulators = (): Map<string, Map<string, Accumulator>> => new Map();

/** What has been gathered for a file, as a template sees it. */
export function accumulatedFor(context: Context, path: string): Dict | undefined {
  const named = context.scratch(accumulators).get(path);
  return named && new Dict([...named].map(([name, { items }]) => [name, items]));
}

/** The items that were gathered for one state, or for the whole file if none names that state. */
export function accumulatedLines(context: Context, path: string, stateId: Value): Value[] {
  const all = [...(context.scratch(accumulators).get(path)?.values() ?? [])];
  const own = all.filter(({ users }) => users.has(stateId));
  return (own.length > 0 ? own : all).flatMap(({ items }) => items);
}

export const accumulated = defineState({
  name: 'file.accumulated',
  doc: 'Gathers text for a later file.managed or file.blockreplace, which it must name in require_in or watch_in.',
  params: { name: param.text(), filename: param.text(), text: param.value(), kwargs: param.ignoredKeywords() },
  plan(context, { name, filename, text }) {
    if (text === null) return failed('No text supplied for accumulator');
    const { low } = context;
    const requisites = ['require_in', 'watch_in'].flatMap((key) => listAt(low, key) ?? []);
    if (!requisites.some((each) => (each instanceof Dict ? each.has('file') : typeof each === 'string'))) {
      return failed(`Orphaned accumulator ${name} in ${str(low.get('__sls__') ?? null)}:${textAt(low, '__id__')}`);
    }
    const byFile = context.scratch(accumulators);
    const named = byFile.get(filename) ?? new Map<string, Accumulator>();
    const accumulator = named.get(name) ?? { items: [], users: new Set() };
    byFile.set(filename, named.set(name, accumulator));
    for (const id of requisites.flatMap((each) => (each instanceof Dict ? each.values() : each)))
      accumulator.users.add(id);
    const { items } = accumulator;
    const before = items.length;
    for (const item of sequenceItems(text) ?? [text]) if (!includes(items, item)) items.push(item);
    return succeeded(items.length > before ? `Accumulator ${name} for file ${filename} was charged by text` : '');
  },
});
