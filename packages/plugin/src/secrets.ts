import { type Dict, Secrets, textsAt } from '@brine/values';

/** The secrets of a minion's pillar, with those that the `secret_pillar` option, or that pillar key, names. */
export function secretsOf({ opts, pillar }: { readonly opts: Dict; readonly pillar: Dict }): Secrets {
  const settings = pillar.copy();
  settings.delete('secret_pillar');
  return new Secrets(settings, [...textsAt(opts, 'secret_pillar'), ...textsAt(pillar, 'secret_pillar')]);
}
