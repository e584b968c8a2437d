import { PyError } from '@brine/values';

/** Bounds that turn a runaway template into an error. The first is Jinja's own; the rest are ours. */
export const LIMITS = {
  rangeItems: 100_000,
  /** Macro calls, includes, imports, blocks and recursive loops, within one another. */
  callDepth: 250,
  /** Brackets and statements within one another. */
  syntaxDepth: 200,
  /** Loop iterations and calls in one rendering. */
  steps: 20_000_000,
  textLength: 128 * 1024 * 1024,
  listItems: 10_000_000,
  integerBits: 65_536,
  cachedTemplates: 10_000,
  cachedCharacters: 8 * 1024 * 1024,
} as const;

export function limitError(what: string, limit: number): PyError {
  return new PyError('OverflowError', `the template exceeds the limit of ${limit} ${what}`);
}

export function checkTextLength(length: number): void {
  if (length > LIMITS.textLength) throw limitError('characters in one text', LIMITS.textLength);
}

export function checkListLength(length: number): void {
  if (length > LIMITS.listItems) throw limitError('items in one list', LIMITS.listItems);
}
