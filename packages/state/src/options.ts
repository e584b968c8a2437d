import type { Context } from '@brine/plugin';
import { Dict, type Value } from '@brine/values';

/** The options that a master decides for its minions' state runs. */
const MASTER_DECIDES = [
  'renderer',
  'failhard',
  'state_top',
  'state_top_saltenv',
  'nodegroups',
  'state_auto_order',
  'file_roots',
  'file_revision',
  'file_manifest',
  'top_file_merging_strategy',
  'env_order',
  'default_top',
  'jinja_env',
  'jinja_sls_env',
  'jinja_lstrip_blocks',
  'jinja_trim_blocks',
];

/** The options that either side can turn on. */
const EITHER_DECIDES = ['state_events', 'state_aggregate'];

/** A copy of the minion's options, with the master's say in how states compile and run. */
export function withMasterOptions({ opts, master }: Context): Dict {
  const merged = opts.copy();
  const theirs = opts.get('local_state') === true ? undefined : master?.request('_master_opts');
  if (!(theirs instanceof Dict)) return merged;
  for (const [key, value] of theirs) {
    if (typeof key !== 'string') continue;
    if (MASTER_DECIDES.includes(key) || (EITHER_DECIDES.includes(key) && !merged.get(key))) merged.set(key, value);
  }
  return merged;
}

/** An option that grains or pillar may supply when the configuration has no such key. */
export function option({ opts, grains, pillar }: Context, key: string): Value {
  return [opts, grains, pillar].find((source) => source.has(key))?.get(key) ?? null;
}
