import type { SaltRelease } from '../../test/support/paths.ts';
import type { Case } from './cases.ts';
import { type Difference, differences } from './differences.ts';
import type { Observation } from './observation.ts';
import type { Side } from './roots.ts';

export type Observe = (
  side: Side,
  release: SaltRelease,
  cases: readonly Case[],
  attempt: number,
) => Promise<Observation[]>;

export interface Verdict {
  readonly case: Case;
  /** Undefined if neither release compiles the case. */
  readonly release: SaltRelease | undefined;
  readonly reference: Observation;
  readonly differences: readonly Difference[];
}

/** A random minute is the same in two runs too often, so a difference that remains earns a third. */
const SALT_RUNS = 3;

/** Holds Brine to the first of `releases` that compiles each case. */
export async function judge(observe: Observe, cases: readonly Case[], releases: SaltRelease[]): Promise<Verdict[]> {
  const [release, ...fallbacks] = releases;
  if (!release || cases.length === 0) return [];
  const references = await observe('Salt', release, cases, 0);
  const verdicts = cases.map(
    (each, at): Verdict => ({ case: each, release, reference: references[at] as Observation, differences: [] }),
  );
  const refused = verdicts.filter(({ reference }) => reference.error);
  const compared = refused.length < cases.length ? await compare(observe, release, verdicts) : [];
  const rest =
    fallbacks.length > 0
      ? await judge(observe, casesOf(refused), fallbacks)
      : refused.map((verdict) => ({ ...verdict, release: undefined }));
  return [...compared, ...rest];
}

const casesOf = (verdicts: readonly Verdict[]): Case[] => verdicts.map((verdict) => verdict.case);

/** Brine runs between Salt's runs, so a clock that has moved on for Brine has moved on for Salt too. */
async function compare(observe: Observe, release: SaltRelease, verdicts: Verdict[]): Promise<Verdict[]> {
  const brine = await observe('Brine', release, casesOf(verdicts), 0);
  let rows = verdicts
    .map((verdict, at) => ({ verdict, salt: [verdict.reference], brine: brine[at] as Observation }))
    .filter(({ verdict }) => !verdict.reference.error);
  const all = rows;
  for (let attempt = 1; attempt < SALT_RUNS; attempt++) {
    rows = rows.filter((row) => mayBeChance(differences(row.salt, row.brine)));
    if (rows.length === 0) break;
    const again = await observe('Salt', release, casesOf(rows.map((row) => row.verdict)), attempt);
    for (const [at, row] of rows.entries()) row.salt.push(again[at] as Observation);
  }
  return all.map((row) => ({ ...row.verdict, differences: differences(row.salt, row.brine) }));
}

/** Chance changes words. It adds no line and removes none. */
function mayBeChance(found: readonly Difference[]): boolean {
  const count = (lines: readonly string[], sign: string): number => lines.filter((line) => line[0] === sign).length;
  return found.some(({ lines }) => count(lines, '-') > 0 && count(lines, '-') === count(lines, '+'));
}
