import { type Dict, numberAt, truthy } from '@brine/values';

/** Pauses between attempts to reach the master. They grow, and are spread so that a fleet does not return at once. */
export class Backoff {
  private readonly opts: Dict;
  private readonly steadyMs: number;
  private firstFailedAt: number | undefined;
  private failures = 0;

  /** They do not grow for the first `steadyMs` of an outage. */
  constructor(opts: Dict, steadyMs = 0) {
    this.opts = opts;
    this.steadyMs = steadyMs;
  }

  nextMs(): number {
    const first = numberAt(this.opts, 'recon_default') ?? 1000;
    const ceiling = Math.min(numberAt(this.opts, 'recon_max') || first, first * 1.5 ** this.failures);
    this.firstFailedAt ??= performance.now();
    if (performance.now() - this.firstFailedAt >= this.steadyMs) this.failures++;
    return truthy(this.opts.get('recon_randomize')) ? ceiling * (0.25 + 0.75 * Math.random()) : ceiling;
  }

  reset(): void {
    [this.firstFailedAt, this.failures] = [undefined, 0];
  }
}
