import { Script } from 'node:vm';
import { OptionError, UserError } from '@brine/host';
import { expandCompound } from '@brine/match';
import { compileRegex, Dict, dictAt, RegexError, sequenceItems, str, type Value } from '@brine/values';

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
  return (id) => grants.flatMap(({ ids, rules }) => (ids.fullmatch(id) ? rules : []));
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

const MATCH_LIMIT_MS = 2000;
let limited: Script | undefined;
let holder: { work?: () => unknown } | undefined;

/** Runs matching whose patterns come from a minion. One that backtracks without end must not stop the master. */
export function withinTimeLimit<T>(work: () => T): T {
  limited ??= new Script('work()');
  holder ??= {};
  holder.work = work;
  try {
    return limited.runInNewContext(holder, { timeout: MATCH_LIMIT_MS });
  } catch (error) {
    // This error is made in the script's context, so it is no instance of our `Error`.
    if ((error as NodeJS.ErrnoException).code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
    throw new UserError(`Matching the target took more than ${MATCH_LIMIT_MS / 1000} seconds`);
  } finally {
    holder.work = undefined;
  }
}
