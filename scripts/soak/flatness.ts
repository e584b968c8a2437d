import { median } from '../bench/measure.ts';

export interface Trend {
  /** The median of each third of the run. */
  readonly thirds: readonly number[];
  readonly isFlat: boolean;
}

/** The first third is left for compiling code and filling caches. Medians hide the collector's saw-tooth. */
export function trendOf(samples: readonly number[], allowance: number): Trend {
  const size = samples.length / 3;
  const third = (index: number): number => median(samples.slice(index * size, (index + 1) * size));
  return { thirds: [0, 1, 2].map(third), isFlat: third(2) - third(1) <= allowance };
}
