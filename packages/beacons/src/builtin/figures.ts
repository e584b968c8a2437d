import { readFileSync } from 'node:fs';
import { compileRegex, numeric, RegexError, type Value } from '@brine/values';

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

export function regexFault(pattern: string): string | undefined {
  try {
    compileRegex(pattern);
    return undefined;
  } catch (error) {
    if (!(error instanceof RegexError)) throw error;
    return `'${pattern}' is not a regular expression: ${error.message}`;
  }
}
