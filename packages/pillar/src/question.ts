import { type Args, CommandError, type Context, param } from '@brine/plugin';
import { Dict, dict, didYouMean, listAt, str, textsAt, traverse } from '@brine/values';

/** The key under which a compiled pillar carries the answer to `PillarRequest.explain`. */
export const EXPLANATION = '_explanation';

export const EXPLAIN_PARAMS = {
  delimiter: param.text(':'),
  saltenv: param.text(null),
  pillarenv: param.text(null),
  unmask: param.flag(false),
};

/** `pillar.explain`, for the minion whose context this is. */
export function explainPillar(context: Context, key: string, args: Args<typeof EXPLAIN_PARAMS>): Dict {
  const { delimiter, saltenv, pillarenv, unmask } = args;
  if (delimiter === '') throw new CommandError("'delimiter' must not be empty");
  const secretPaths = textsAt(context.opts, 'secret_pillar');
  const pillar = context.minion.compilePillar({ saltenv, pillarenv, explain: { key, delimiter, unmask, secretPaths } });
  const [values, errors] = [listAt(pillar, EXPLANATION), textsAt(pillar, '_errors')];
  if (errors.length > 0 && !values?.length) throw new CommandError(`Pillar failed to render: ${errors.join('\n')}`);
  if (!values) throw new CommandError('Only a Brine master can tell where a pillar value comes from');
  pillar.delete(EXPLANATION);
  if (values.length === 0)
    throw new CommandError(`Nothing sets the pillar key '${key}'.${nearKey(pillar, key.split(delimiter))}`);
  return dict({ values, errors: errors.length > 0 ? errors : undefined });
}

function nearKey(pillar: Dict, words: string[]): string {
  const missing = words.findIndex((_, index) => traverse(pillar, words.slice(0, index + 1)) === undefined);
  const holder = traverse(pillar, words.slice(0, missing));
  return holder instanceof Dict ? didYouMean(words[missing] ?? '', holder.keys().map(str)) : '';
}
