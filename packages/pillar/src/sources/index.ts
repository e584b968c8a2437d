import { type Context, param } from '@brine/plugin';
import { decryptValue } from '@brine/render';
import { didYouMean } from '@brine/values';
import { defineSource, type PillarSource, SourceFailure } from '../source.ts';
import { commandSources } from './command.ts';
import { fileTree } from './file-tree.ts';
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
  ...httpSources,
  nodegroups,
  postgres,
  stack,
]);

export function findSource(_context: Context, name: string): PillarSource {
  const source = SOURCES.get(name);
  if (!source) throw new SourceFailure(`there is no such source.${didYouMean(name, SOURCES.keys())}`);
  return source;
}
