import { type Dict, numberAt, truthy } from '@brine/values';

/** Pauses between attempts to reach the master. They grow, and are spread so that a fleet does not return at once. */
export class Backoff {
  private readonly opts: Dict;
  private failures = 0;

  constructor(opts: Dict) {
    this.opts = opts;
  }

  nextMs(): number {
    const first = numberAt(this.opts, 'recon_default') ?? 1000;
    const ceiling = Math.min(numberAt(this.opts, 'recon_max') || first, first * 1.5 ** this.failures++);
    return truthy(this.opts.get('recon_randomize')) ? ceiling * (0.25 + 0.75 * Math.random()) : ceiling;
  }

  reset(): void {
    this.failures = 0;
  }
}
