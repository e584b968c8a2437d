import { ALL_MASTERS, type Context, type MasterChannel } from '@brine/plugin';
import { Dict, dict, truthy, type Value } from '@brine/values';

/** Undefined when the mine is this minion's own, in its `data` store. */
export function mineMaster({ opts, master }: Context): MasterChannel | undefined {
  return opts.get('file_client') === 'local' ? undefined : master;
}

export function localMine(context: Context): Dict {
  const stored = context.call('data.get', ['mine_cache']);
  return stored instanceof Dict ? stored : new Dict();
}

function replaceLocalMine(context: Context, entries: Dict): boolean {
  return truthy(context.call('data.update', ['mine_cache', entries]));
}

/** Each of these is true once the change is stored. */
export function storeEntries(context: Context, data: Dict, clear: boolean): boolean {
  const master = mineMaster(context);
  if (master) return master.request('_mine', dict({ data, clear }), ALL_MASTERS) === true;
  return replaceLocalMine(context, clear ? data : localMine(context).update(data));
}

export function deleteEntry(context: Context, fun: Value): boolean {
  // Salt's master answers False when there was nothing to remove, which is no failure.
  if (mineMaster(context)?.request('_mine_delete', dict({ fun }), ALL_MASTERS) !== undefined) return true;
  const entries = localMine(context);
  entries.delete(fun);
  return replaceLocalMine(context, entries);
}

export function deleteEntries(context: Context): boolean {
  return (
    mineMaster(context)?.request('_mine_flush', new Dict(), ALL_MASTERS) !== undefined ||
    replaceLocalMine(context, new Dict())
  );
}
