import { fnmatch } from './fnmatch.ts';
import { PyError } from './model.ts';
import { compileRegex } from './regex.ts';

/** Salt's rule for tag and id filters: the expression may be the text itself, a glob or a regular expression. */
export function matchesLoosely(text: string, expression: string): boolean {
  try {
    return text === expression || fnmatch(text, expression) || compileRegex(expression).fullmatch(text) != null;
  } catch (error) {
    if (error instanceof PyError) return false;
    throw error;
  }
}
