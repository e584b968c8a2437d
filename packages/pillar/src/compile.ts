import { SALT_VERSION } from '@brine/grains';
import { CommandError, type Context, type PillarQuestion, type PillarRequest, secretsOf } from '@brine/plugin';
import { Dict, deepCopy, repr, type Secrets, textsAt, type Value } from '@brine/values';
import { decryptNamedKeys } from './decrypt.ts';
import { explainKey } from './explain.ts';
import { addExternalPillar } from './external.ts';
import { type Origins, traceOrigins } from './origins.ts';
import { EXPLANATION } from './question.ts';
import { loadLayers } from './sls.ts';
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
    const origins = request.explain && traceOrigins(context);
    const tree = new PillarTree(context, request);
    const pillar = compileTree(tree, request);
    return request.explain && origins ? withExplanation(tree, pillar, origins, request.explain) : pillar;
  } finally {
    nesting--;
  }
}

function withExplanation(tree: PillarTree, pillar: Dict, origins: Origins, question: PillarQuestion): Dict {
  const { opts } = tree.context;
  const merging = { strategy: tree.strategy, mergesLists: tree.option('pillar_merge_lists') };
  const paths = [...question.secretPaths, ...textsAt(pillar, 'secret_pillar')];
  const secretsIn = (data: Dict): Secrets => secretsOf({ opts, pillar: data.copy().set('secret_pillar', paths) });
  const ofWhole = secretsIn(pillar);
  // Also judged where it stands, since an overridden secret is no longer in the pillar.
  const mask = (path: readonly Value[], value: Value): Value => {
    if (question.unmask) return value;
    const alone = path.reduceRight((inner, key) => new Dict([[key, inner]]), value) as Dict;
    return ofWhole.mask(secretsIn(alone).mask(value));
  };
  const showing = { mask, showsOverridden: !question.isRemote };
  return pillar.set(EXPLANATION, explainKey(pillar, origins.of(pillar), question, merging, showing));
}

function compileTree(tree: PillarTree, request: PillarRequest): Dict {
  if (!STRATEGIES.includes(tree.strategy)) {
    tree.report(`pillar_source_merging_strategy ${repr(tree.strategy)} is not supported`);
    return new Dict([['_errors', tree.errors]]);
  }
  const override = request.override ?? new Dict();
  const combined = combineSources(tree, override, request);
  const pillar = override.size > 0 ? tree.mergeAll([combined, override]) : combined;
  if (tree.option('pillar_opts')) pillar.set('master', masterOptions(tree.context));
  decryptNamedKeys(tree, pillar);
  if (tree.errors.length > 0) pillar.set('_errors', [...textsAt(pillar, '_errors'), ...tree.errors]);
  return pillar;
}

function combineSources(tree: PillarTree, override: Dict, request: PillarRequest): Dict {
  if (!tree.option('ext_pillar_first')) {
    const own = tree.mergeAll([override, ...loadLayers(tree), override]);
    return addExternalPillar(tree, own, request);
  }
  const external = addExternalPillar(tree, deepCopy(override), request);
  return tree.mergeAll([external, tree.mergeAll([override, ...loadLayers(tree.seeing(external), tree)])]);
}

function masterOptions({ opts, grains }: Context): Dict {
  return deepCopy(opts).set('grains', deepCopy(grains)).set('saltversion', SALT_VERSION);
}
