import type { Context, PillarRequest } from '@brine/plugin';
import { Dict, deepCopy, repr, sequenceItems, str, textsAt, truthy } from '@brine/values';
import { SlsLoader } from './sls.ts';
import { assignPillar } from './top.ts';
import { PillarTree } from './tree.ts';

const STRATEGIES = ['smart', 'recurse', 'overwrite', 'none', 'list'];

/**
 * Compiles one minion's pillar. `context` has that minion's id in its options, and its grains.
 * Faults are listed under `_errors`, beside whatever did compile.
 */
export function compilePillar(context: Context, request: PillarRequest = {}): Dict {
  const tree = new PillarTree(context, request);
  if (!STRATEGIES.includes(tree.strategy)) {
    tree.report(`pillar_source_merging_strategy ${repr(tree.strategy)} is not supported`);
    return new Dict([['_errors', tree.errors]]);
  }
  const override = request.override ?? new Dict();
  const layers = assignPillar(tree).flatMap((assignment) => new SlsLoader(tree, assignment).loadAssigned());
  const pillar = tree.mergeAll([override, ...layers, override]);
  reportUnsupportedSources(tree);
  if (tree.option('pillar_opts')) pillar.set('master', masterOptions(tree.context));
  if (tree.errors.length > 0) pillar.set('_errors', tree.errors);
  return pillar;
}

/** Going on without these would hand states empty or still encrypted values. */
function reportUnsupportedSources(tree: PillarTree): void {
  const { opts } = tree.context;
  const sources = opts.get('ext_pillar') ?? [];
  const entries = truthy(sources) ? (sequenceItems(sources) ?? [null]) : [];
  const excluded = textsAt(opts, 'exclude_ext_pillar');
  for (const entry of entries) {
    if (!(entry instanceof Dict)) tree.report('The "ext_pillar" option is malformed');
    for (const name of entry instanceof Dict ? entry.keys().map(str) : []) {
      if (!excluded.includes(name)) tree.report(`Failed to load ext_pillar ${name}: it is not supported by Brine`);
    }
  }
  if (tree.option('decrypt_pillar')) tree.report('The "decrypt_pillar" option is not supported by Brine');
}

function masterOptions({ opts, grains }: Context): Dict {
  return deepCopy(opts).set('grains', deepCopy(grains));
}
