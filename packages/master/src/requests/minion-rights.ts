import { OptionError } from '@brine/host';
import { expandCompound } from '@brine/match';
import { compileRegex, Dict, dictAt, RegexError, sequenceItems, str, type Value, withinTimeLimit } from '@brine/values';

/**
 * Reads an option that gives lists of rules to patterns of minion ids, as `peer`, `peer_run` and `mine_get` do.
 * Gives the rules of one minion. A pattern must match the whole id.
 */
export function rulesByMinion(opts: Dict, option: string): (id: string) => Value[] {
  const grants = [...(dictAt(opts, option) ?? [])].map(([pattern, given]) => {
    const rules = sequenceItems(given);
    if (!rules)
      throw new OptionError([option, str(pattern)], `The option '${option}' must give a list for '${str(pattern)}'`);
    return { ids: optionRegex(option, pattern), rules };
  });
  const rulesOf = (id: string): Value[] => grants.flatMap(({ ids, rules }) => (ids.fullmatch(id) ? rules : []));
  return (id) => (grants.length === 0 ? [] : withinTimeLimit(`the ids of the option '${option}'`, () => rulesOf(id)));
}

export function optionRegex(option: string, pattern: Value): ReturnType<typeof compileRegex> {
  try {
    return compileRegex(str(pattern));
  } catch (error) {
    if (!(error instanceof RegexError)) throw error;
    throw new OptionError(
      [option, str(pattern)],
      `The option '${option}' holds '${str(pattern)}', which is no regular expression: ${error.message}`,
    );
  }
}

/** A minion that could match others' pillar by pattern could guess their secrets, a letter at a time. */
export function withExactPillar(type: string): string {
  if (type === 'pillar' || type === 'pillar_pcre') return 'pillar_exact';
  return type === 'compound' ? 'compound_pillar_exact' : type;
}

/** For a job, where reading a pattern as exact text would change which minions it runs on. */
export function hasPillarPattern(opts: Dict, tgt: Value, type: string): boolean {
  const words = type === 'compound' ? expandCompound(tgt, dictAt(opts, 'nodegroups') ?? new Dict()) : [];
  const globs = type === 'pillar' ? [str(tgt)] : words.filter((word) => /^I.?@/u.test(word));
  return (
    type === 'pillar_pcre' || words.some((word) => /^J.?@/u.test(word)) || globs.some((glob) => /[*?[]/.test(glob))
  );
}
