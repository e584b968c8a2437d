import { processorMs } from '@brine/values';

/** Work that takes longer than this by the clock may have been waiting for a core. */
const SHORT_MS = 2;

let reading = { at: Number.NEGATIVE_INFINITY, processorMs: 0 };

/**
 * Gives a function that tells the processor time since, to within `SHORT_MS`. Asking the kernel for it costs a twentieth
 * of a request, so short work goes by the clock, and one reading serves all the work that starts soon after it.
 */
export function startStopwatch(): () => number {
  const start = performance.now();
  if (start - reading.at > SHORT_MS) reading = { at: start, processorMs: processorMs() };
  const before = reading.processorMs;
  return () => {
    const elapsed = performance.now() - start;
    return elapsed <= SHORT_MS ? elapsed : Math.min(elapsed, processorMs() - before);
  };
}
