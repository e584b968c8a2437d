import { compileRegex, fnmatch } from '@brine/values';

type Patterns = readonly string[] | null;

/** Applies `include_pat` and `exclude_pat`: globs, or regular expressions after `E@`. */
export function passesPatterns(path: string, included: Patterns, excluded: Patterns): boolean {
  const matches = (pattern: string): boolean =>
    pattern.startsWith('E@') ? compileRegex(pattern.slice(2)).search(path) !== undefined : fnmatch(path, pattern);
  return (!included?.some(Boolean) || included.some(matches)) && !excluded?.some(matches);
}
