import { gatherMine, openMineEntry } from '@brine/match';
import { defineFunction, param } from '@brine/plugin';
import { Dict, dict, str, truthy } from '@brine/values';
import { localMine, mineMaster } from './store.ts';

export const get = defineFunction({
  name: 'mine.get',
  doc: 'Returns what the targeted minions have stored in the mine for a function, by minion. With several functions, the result is by function first.',
  params: { tgt: param.value(), fun: param.value(), tgt_type: param.text('glob'), exclude_minion: param.flag(false) },
  run(context, { tgt, fun, tgt_type, exclude_minion }): Dict {
    const [master, id] = [mineMaster(context), str(context.opts.get('id') ?? null)];
    if (!master) {
      const isWanted = !exclude_minion && truthy(context.call(`match.${tgt_type}`, [tgt]));
      const mine = isWanted ? localMine(context) : new Dict();
      return gatherMine(fun, (name) => (mine.has(name) ? [[id, openMineEntry(mine.get(name) ?? null).data]] : []));
    }
    const answer = master.request('_mine_get', dict({ tgt, fun, tgt_type }));
    const found = answer instanceof Dict ? answer : new Dict();
    if (!exclude_minion) return found;
    const isByFunction = typeof fun !== 'string' || new Set(fun.split(',')).size > 1;
    for (const entries of isByFunction ? found.values() : [found]) if (entries instanceof Dict) entries.delete(id);
    return found;
  },
});
