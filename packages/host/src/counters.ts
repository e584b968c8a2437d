/** How often each noteworthy thing has happened in this process, such as a queue overflowing. */
export class Counters {
  private readonly counts = new Map<string, number>();

  /** Counts one, and tells whether to log it: the 1st, 10th, 100th and so on, so that a flood stays readable. */
  add(name: string): boolean {
    const count = this.get(name) + 1;
    this.counts.set(name, count);
    return Number.isInteger(Math.log10(count));
  }

  get(name: string): number {
    return this.counts.get(name) ?? 0;
  }
}
