import { SALT_VERSION } from '@brine/grains';
import { CommandError, type Context, type PillarRequest } from '@brine/plugin';
import { Dict, deepCopy, repr, sequenceItems, str, textsAt, truthy } from '@brine/values';
import { SlsLoader } from './sls.ts';
import { assignPillar } from './top.ts';
import { PillarTree } from './tree.ts';

const STRATEGIES = ['smart', 'recurse', 'overwrite', 'none', 'list'];

/** A template may read another environment's pillar; one that reads its own would never end. */
const MAX_NESTING = 3;
/** Each compilation is a job of its own, so only the process knows how deep they go. */
let nesting = 0;

/**
 * Compiles one minion's pillar. `context` has that minion's id in its options, and its grains.
 * Faults are listed under `_errors`, beside whatever did compile.
 */
export function compilePillar(context: Context, request: PillarRequest = {}): Dict {
  if (nesting >= MAX_NESTING) throw new CommandError('A pillar template keeps asking for pillar to be compiled');
  nesting++;
  try {
    return compileTree(new PillarTree(context, request), request.override ?? new Dict());
  } finally {
    nesting--;
  }
}

function compileTree(tree: PillarTree, override: Dict): Dict {
  if (!STRATEGIES.includes(tree.strategy)) {
    tree.report(`pillar_source_merging_strategy ${repr(tree.strategy)} is not supported`);
    return new Dict([['_errors', tree.errors]]);
  }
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
  return deepCopy(opts).set('grains', deepCopy(grains)).set('saltversion', SALT_VERSION);
}
