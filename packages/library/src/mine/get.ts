import { type Context, defineFunction, param } from '@brine/plugin';
import { Dict, dict, dictAt, str, truthy, type Value } from '@brine/values';

export const get = defineFunction({
  name: 'mine.get',
  doc: 'Returns what the targeted minions have stored in the mine for a function, by minion. With several functions, the result is by function first.',
  params: { tgt: param.value(), fun: param.value(), tgt_type: param.text('glob'), exclude_minion: param.flag(false) },
  run(context, { tgt, fun, tgt_type, exclude_minion }) {
    if (!context.master)
      return truthy(context.call(`match.${tgt_type}`, [tgt])) ? ownEntries(context, fun) : new Dict();
    const found = context.master.request('_mine_get', dict({ tgt, fun, tgt_type }));
    if (exclude_minion && found instanceof Dict) found.delete(context.opts.get('id') ?? null);
    return found;
  },
});

/** Without a master, the mine holds this minion's entries alone. */
function ownEntries(context: Context, fun: Value): Dict {
  const stored = context.call('data.get', ['mine_cache']);
  const names = Array.isArray(fun) ? fun : [...new Set(str(fun).split(','))];
  const found = new Dict();
  for (const name of names) {
    const entry = stored instanceof Dict ? stored.get(name) : undefined;
    if (entry === undefined) continue;
    // An entry with `allow_tgt` is wrapped.
    const data = entry instanceof Dict && entry.has('__saltmine_acl__') ? entry.get('__data__') : entry;
    found.set(name, new Dict([[context.opts.get('id') ?? null, data ?? null]]));
  }
  return Array.isArray(fun) || names.length > 1 ? found : (dictAt(found, str(names[0] ?? '')) ?? found);
}
