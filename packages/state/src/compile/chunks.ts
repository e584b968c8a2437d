import type { Context } from '@brine/plugin';
import { Dict, listAt, repr, type Value } from '@brine/values';
import { type Declaration, field, firstEntry } from '../high.ts';

/**
 * Flattens a declaration into low chunks: one, or one for each of its `names`. Chunks share their arguments' values
 * with the high data, and the executor copies them before a state sees them.
 */
export function chunksOf({ id, body, module, args }: Declaration, orchestrationJid: Value): Dict[] {
  const fun = args.find((arg) => typeof arg === 'string');
  if (fun === undefined) return [];
  const chunk = new Dict().set('state', module).set('name', id);
  if (orchestrationJid !== null) chunk.set('__orchestration_jid__', orchestrationJid);
  for (const key of ['__sls__', '__env__', '__sls_included_from__']) {
    const value = body.get(key);
    if (value !== undefined) chunk.set(key, value);
  }
  chunk.set('__id__', id);

  const names = new Map<string, Value>();
  const take = (value: Value, key: Value): void => {
    if (key === 'names') for (const entry of Array.isArray(value) ? value : []) names.set(repr(entry), entry);
    else if (key === 'name') chunk.set(key, typeof value === 'string' ? value : id);
    else if (key !== 'state') chunk.set(key, value);
  };
  for (const arg of args) if (arg instanceof Dict) arg.each(take);
  if (names.size === 0) return [chunk.set('fun', fun)];
  return [...names.values()].map((entry, index) =>
    forName(chunk, entry)
      .set('name_order', index + 1)
      .set('fun', fun),
  );
}

/** An entry of `names` is a name, or a name with arguments of its own. */
function forName(shared: Dict, entry: Value): Dict {
  const [name, overrides] = firstEntry(entry) ?? [entry, []];
  const chunk = shared.copy().set('name', name);
  for (const override of Array.isArray(overrides) ? overrides : [])
    if (override instanceof Dict) chunk.update(override);
  return chunk;
}

/** Salt's modules that react to `watch`. Trees that use them compile alike whether or not this host has them. */
const REACTIVE_IN_SALT =
  'at cmd docker_container docker_image etcd event kernelpkg module mount pkg service supervisord test tomcat';

/** Tells whether a state module has a reaction to `watch` and `listen`. */
export function reactionTest({ states }: Context): (module: string) => boolean {
  const known = new Map(REACTIVE_IN_SALT.split(' ').map((module) => [module, true]));
  return (module) => {
    if (!known.has(module))
      known.set(
        module,
        states.inModule(module).some((name) => states.get(name)?.onWatch),
      );
    return known.get(module) === true;
  };
}

/** For a module with no reaction, `watch` means `require`. */
export function demoteWatches(chunk: Dict, reacts: (module: string) => boolean): void {
  if (!(chunk.has('watch') || chunk.has('watch_any')) || reacts(field(chunk, 'state'))) return;
  for (const suffix of ['', '_any']) {
    if (!chunk.has(`watch${suffix}`)) continue;
    const references = [`require${suffix}`, `watch${suffix}`].flatMap((key) => listAt(chunk, key) ?? []);
    chunk.set(`require${suffix}`, references).delete(`watch${suffix}`);
  }
}
