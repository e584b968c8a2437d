import { readFileSync } from 'node:fs';
import type { Logger } from '@brine/host';
import { compileRegex, MatchTimeout, numeric, RegexError, type Value, withinTimeLimit } from '@brine/values';

/** For the files that the kernel makes up at once, without waiting for a disk or a process. */
export function procText(name: string): string {
  return readFileSync(`/proc/${name}`, 'utf8');
}

/** A number, perhaps written as text or with a percent sign. NaN for anything else. */
export function figureOf(value: Value | undefined): number {
  if (typeof value !== 'string') return typeof value === 'boolean' ? Number.NaN : Number(numeric(value));
  const digits = value.replaceAll('%', '').trim();
  return digits === '' ? Number.NaN : Number(digits);
}

export function isFigure(value: Value | undefined): boolean {
  return !Number.isNaN(figureOf(value));
}

/** Picks the texts that a user's pattern fits. One that has run away fits nothing more, so it holds the minion up once. */
export function daemonPattern(pattern: string, how: 'match' | 'search', log: Logger): (texts: string[]) => string[] {
  let hasRunAway = false;
  const matches = (text: string): boolean => compileRegex(pattern)[how](text) !== undefined;
  return (texts) => {
    try {
      return hasRunAway ? [] : withinTimeLimit(`'${pattern}'`, () => texts.filter(matches));
    } catch (error) {
      if (!(error instanceof MatchTimeout)) throw error;
      hasRunAway = true;
      log.error(`${error.message}. It matches nothing until its beacon is started again`);
      return [];
    }
  };
}

export function regexFault(pattern: string): string | undefined {
  try {
    compileRegex(pattern);
    return undefined;
  } catch (error) {
    if (!(error instanceof RegexError)) throw error;
    return `'${pattern}' is not a regular expression: ${error.message}`;
  }
}
