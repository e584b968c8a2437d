import { type Context, param } from '@brine/plugin';
import { decryptValue } from '@brine/render';
import { didYouMean } from '@brine/values';
import { defineSource, type PillarSource, SourceFailure } from '../source.ts';
import { commandSources } from './command.ts';
import { fileTree } from './file-tree.ts';
import { git } from './git.ts';
import { httpSources } from './http.ts';
import { nodegroups } from './nodegroups.ts';
import { postgres } from './postgres.ts';
import { stack } from './stack.ts';

/** These add nothing: they decrypt what the sources before them gave. */
const decrypting = (['gpg', 'nacl'] as const).map((cipher) =>
  defineSource(cipher, { args: param.rest(), kwargs: param.ignoredKeywords() }, (context, _, { pillar }) =>
    decryptValue(context, cipher, pillar),
  ),
);

const SOURCES: ReadonlyMap<string, PillarSource> = new Map([
  ...commandSources,
  ...decrypting,
  fileTree,
  git,
  ...httpSources,
  nodegroups,
  postgres,
  stack,
]);

export const PILLAR_SOURCES: readonly string[] = [...SOURCES.keys()];

/** One from `_pillar`. It gets the minion's id and the pillar so far, and then its own settings. */
function extensionSource(context: Context, name: string): PillarSource | undefined {
  const found = context.extensions.find('pillar', `${name}.ext_pillar`, SOURCES.has(name));
  const reason = found?.unavailable?.(context);
  if (reason !== undefined) throw new SourceFailure(reason);
  if (!found) return undefined;
  return (asking, { minionId, pillar, args, kwargs, extraMinionData }) => {
    const wantsExtra = extraMinionData.size > 0 && Object.hasOwn(found.params, 'extra_minion_data');
    const keywords = wantsExtra ? kwargs.copy().set('extra_minion_data', extraMinionData) : kwargs;
    return found.invoke(asking, [minionId, pillar, ...args], keywords);
  };
}

export function findSource(context: Context, name: string): PillarSource {
  const source = extensionSource(context, name) ?? SOURCES.get(name);
  if (!source) throw new SourceFailure(`there is no such source.${didYouMean(name, SOURCES.keys())}`);
  return source;
}
