import { fnmatch } from './fnmatch.ts';
import { PyError } from './model.ts';
import { compileRegex } from './regex.ts';
import { repr } from './repr.ts';
import { withinTimeLimit } from './time-limit.ts';

/**
 * Salt's rule for tag and id filters: the expression may be the text itself, a glob or a regular expression.
 * Throws `MatchTimeout`.
 */
export function matchesLoosely(text: string, expression: string): boolean {
  if (text === expression || fnmatch(text, expression)) return true;
  const matches = (): boolean => matchesAsRegex(text, expression);
  const mayBacktrack = /[*+?{|]/.test(expression);
  return mayBacktrack ? withinTimeLimit(repr(expression), matches) : matches();
}

function matchesAsRegex(text: string, expression: string): boolean {
  try {
    return compileRegex(expression).fullmatch(text) !== undefined;
  } catch (error) {
    if (error instanceof PyError) return false;
    throw error;
  }
}
