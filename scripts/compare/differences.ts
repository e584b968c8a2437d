import { structuredPatch } from 'diff';
import type { Observation } from './observation.ts';

export interface Difference {
  readonly subject: string;
  /** Lines of a diff, with Salt's marked `-` and Brine's `+`. */
  readonly lines: readonly string[];
}

/** A run of characters such as makes up a number, a digest or a key. */
const WORD = /([\w+/=]+)/;

/**
 * Where Brine departs from the first of Salt's runs. A word that differs among those runs is a time or a random number,
 * and may be any word in Brine's. Nothing else is masked.
 */
export function differences(saltRuns: readonly Observation[], brine: Observation): Difference[] {
  if (brine.error) return [{ subject: 'Brine does not compile it', lines: brine.error.trim().split('\n') }];
  const subjects = new Set([saltRuns[0], brine].flatMap((side) => Object.keys(side?.parts ?? {})));
  return [...subjects].flatMap((subject) => {
    const [expected = '', ...repeats] = saltRuns.map(({ parts }) => parts[subject] ?? '');
    const actual = brine.parts[subject] ?? '';
    if (expected === actual || repeats.includes(actual)) return [];
    const masked = withoutChance(actual, expected, repeats);
    if (masked === expected) return [];
    const { hunks } = structuredPatch('', '', expected, masked, '', '', { context: 2 });
    const causes = [saltRuns[0], brine].flatMap((side) => side?.faults[subject]?.trim().split('\n').slice(0, 8) ?? []);
    return [{ subject, lines: [...hunks.flatMap(({ lines }) => lines), ...causes] }];
  });
}

/** Brine's text, with Salt's line in place of each one that differs from it by chance alone. */
function withoutChance(actual: string, expected: string, repeats: readonly string[]): string {
  const wanted = expected.split('\n');
  const others = repeats.map((text) => text.split('\n')).filter((lines) => lines.length === wanted.length);
  const lines = actual.split('\n').map((line, index) => {
    const model = wanted[index];
    const variants = others.map((each) => each[index] ?? '').filter((each) => each !== model);
    return model !== undefined && variants.length > 0 && fits(line, model, variants) ? model : line;
  });
  return lines.join('\n');
}

/** Whether `line` has the words of `model` that come before and after all that varies. */
function fits(line: string, model: string, variants: readonly string[]): boolean {
  const words = model.split(WORD);
  const others = variants.map((each) => each.split(WORD));
  const first = words.findIndex((word, at) => others.some((each) => each[at] !== word));
  const last = words.findLastIndex((word, at) => others.some((each) => each.at(at - words.length) !== word));
  const [start, end] = [words.slice(0, Math.max(first, 0)).join(''), words.slice(last + 1).join('')];
  return line.startsWith(start) && line.endsWith(end);
}
