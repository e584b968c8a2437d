import { errorMessage } from '@brine/host';
import { Dict, dictAt, str, textAt, truthy, type Value } from '@brine/values';
import type { MasterCore } from '../../core.ts';
import { Mine } from './mine.ts';

const without =
  (name: Value) =>
  (entries: Dict): Dict =>
    new Dict([...entries].filter(([key]) => str(key) !== str(name)));

/** The mine, for minions and for the `mine` and `cache` runners. */
export function serveMine(core: MasterCore): void {
  const { opts, log, counters, desk, minionCommands } = core;
  const mine = new Mine(core);
  const edits: Record<string, (load: Dict) => (entries: Dict) => Dict> = {
    _mine: (load) => (entries) => (truthy(load.get('clear')) ? new Dict() : entries).update(dictAt(load, 'data') ?? []),
    _mine_delete: (load) => without(load.get('fun') ?? null),
    _mine_flush: () => () => new Dict(),
  };
  for (const [name, edit] of Object.entries(edits)) {
    minionCommands.set(name, {
      anonymous: false,
      run: (load, sender) => sender.once(() => mine.change(sender.id, edit(load))),
    });
  }
  minionCommands.set('_mine_get', {
    anonymous: false,
    run(load, { id }) {
      const type = textAt(load, 'tgt_type') ?? textAt(load, 'expr_form') ?? 'glob';
      try {
        return mine.find(id, load.get('tgt') ?? null, type, load.get('fun') ?? null);
      } catch (error) {
        // Salt's minions take any answer for data.
        if (counters.add('mine_queries_failed')) log.error(`A mine.get of ${id} found nothing: ${errorMessage(error)}`);
        return new Dict();
      }
    },
  });
  desk.add('mine.get', (query) => mine.find(textAt(opts, 'id') ?? '', ...(query as [Value, string, Value])));
  desk.add('mine.forget', async (request) => {
    const [ids, name] = request as [string[], string];
    await Promise.all(ids.map((id) => mine.change(id, without(name))));
    return null;
  });
}
