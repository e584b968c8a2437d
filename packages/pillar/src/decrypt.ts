import { errorMessage } from '@brine/host';
import { decryptPillarData } from '@brine/render';
import { Dict, sequenceItems, str, textAt, traverse, truthy, type Value } from '@brine/values';
import type { PillarTree } from './tree.ts';

/** Decrypts, in place, the keys that `decrypt_pillar` names. */
export function decryptNamedKeys(tree: PillarTree, pillar: Dict): void {
  const { opts } = tree.context;
  const delimiter = textAt(opts, 'decrypt_pillar_delimiter') ?? ':';
  for (const [key, renderer] of namedKeys(tree)) {
    const steps = str(key).split(delimiter);
    const last = steps.pop() as string;
    const parent = traverse(pillar, steps);
    const value = parent instanceof Dict ? parent.get(last) : undefined;
    if (!(parent instanceof Dict) || value === undefined) continue;
    try {
      const name = truthy(renderer) ? str(renderer) : (textAt(opts, 'decrypt_pillar_default') ?? 'gpg');
      parent.set(last, decryptPillarData(tree.context, name, value));
    } catch (error) {
      tree.report(`Failed to decrypt pillar key '${str(key)}': ${errorMessage(error)}`);
    }
  }
}

/** Each path, with its renderer or None. */
function namedKeys(tree: PillarTree): [Value, Value][] {
  const setting = tree.context.opts.get('decrypt_pillar');
  if (!truthy(setting)) return [];
  const items = setting instanceof Dict ? [setting] : sequenceItems(setting);
  if (!items) tree.report('decrypt_pillar config option is malformed');
  return (items ?? []).flatMap((item): [Value, Value][] => (item instanceof Dict ? [...item] : [[item, null]]));
}
