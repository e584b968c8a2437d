import { Dict, dictAt, fnmatch, sequenceItems, str, truthy, type Value } from '@brine/values';

export interface EauthUser {
  readonly eauth: string;
  readonly name: string;
  readonly groups: readonly string[];
}

/** The rules that `external_auth` gives a user: by name, by group (`NAME%`), and from `*` if no name fits. */
export function eauthRules(opts: Dict, { eauth, name, groups }: EauthUser): Value[] {
  const grants = [...(dictAt(dictAt(opts, 'external_auth') ?? new Dict(), eauth) ?? [])]
    .map(([who, rules]) => ({ who: str(who), rules: sequenceItems(rules) ?? [] }))
    .filter(({ who }) => !who.startsWith('^'));
  const isNamed = (who: string): boolean => who !== '*' && !who.endsWith('%') && (who === name || fnmatch(name, who));
  const getsDefault = truthy(opts.get('permissive_acl')) || !grants.some(({ who }) => isNamed(who));
  return grants
    .filter(({ who }) =>
      who === '*' ? getsDefault : who.endsWith('%') ? groups.includes(who.slice(0, -1)) : isNamed(who),
    )
    .flatMap(({ rules }) => rules);
}
