import { processorMs } from '@brine/values';
import fc from 'fast-check';
import type { Subject } from './subjects.ts';

/** No input is over 64 KiB. */
const SLOW_MS = 1000;

export interface Tally {
  taken: number;
  refused: number;
  slowestMs: number;
  readonly faults: { fault: string; input: string }[];
}

export const emptyTally = (): Tally => ({ taken: 0, refused: 0, slowestMs: 0, faults: [] });

/** Tries the inputs of one seed. A fault is any error but the parser's own, or a slow answer. */
export async function fuzz(subject: Subject, seed: number, count: number, tally = emptyTally()) {
  for (const input of fc.sample(subject.inputs, { seed, numRuns: count, unbiased: true })) {
    const start = processorMs();
    try {
      await subject.parse(input);
      tally.taken++;
    } catch (error) {
      if (subject.isRefusal(error)) tally.refused++;
      else tally.faults.push({ fault: String(error), input });
    }
    const ms = processorMs() - start;
    tally.slowestMs = Math.max(tally.slowestMs, ms);
    if (ms > SLOW_MS) tally.faults.push({ fault: `took ${Math.round(ms)} ms`, input });
  }
  return tally;
}
