import { readFileSync } from 'node:fs';
import { type Args, failed, type Outcome, param, type StateContext, StateFailure } from '@brine/plugin';
import { str, truthy } from '@brine/values';
import { fetchSource, fetchVerified, isRemote, redactUrl } from '../source/index.ts';
import { chooseSource, sourceText } from '../source/source.ts';
import { renderSource, templateVariables } from '../templates.ts';

export const sourceTextParams = {
  source: param.value(null),
  source_hash: param.value(null),
  template: param.value('jinja'),
  sources: param.list(null),
  source_hashes: param.list(null),
  defaults: param.value(null),
  context: param.value(null),
};

/** The rendered text of `source`, or of each of `sources`; or the failure that one of them is missing. */
export function sourceTexts(context: StateContext, args: Args<typeof sourceTextParams>): string[] | Outcome {
  if (truthy(args.source) && args.sources?.length) throw new StateFailure('source and sources are mutually exclusive');
  if (truthy(args.source_hash) && args.source_hashes?.length) {
    throw new StateFailure('source_hash and source_hashes are mutually exclusive');
  }
  const { saltenv } = context;
  const [sources, hashes] = truthy(args.source)
    ? [[args.source], [args.source_hash]]
    : [args.sources, args.source_hashes];
  const texts: string[] = [];
  for (const [index, given] of (sources ?? []).entries()) {
    const { source, sourceHash } = chooseSource(context, given, hashes?.[index] ?? null, { saltenv });
    const url = sourceText(source);
    const isChecked = isRemote(url) && truthy(sourceHash);
    const path = isChecked
      ? fetchVerified(context, { source, sourceHash, saltenv })
      : fetchSource(context, url, { saltenv });
    if (!path)
      return { ...failed(`Failed to load template file ${redactUrl(url)}`), name: redactUrl(url), extra: { data: [] } };
    const template = { engine: str(args.template), saltenv, variables: templateVariables(args) };
    texts.push((truthy(args.template) ? renderSource(context, url, path, template) : readFileSync(path)).toString());
  }
  return texts;
}
