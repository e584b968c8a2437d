export interface Rate {
  /** What a minion that has been quiet may spend at once. */
  readonly burst: number;
  readonly perSecond: number;
}

/** A token bucket for each minion. Costs are known only afterwards, so a minion may go into debt, and then rests. */
export class Allowances {
  private readonly rate: Rate;
  /** When each minion's allowance will be whole again. */
  private readonly wholeAt = new Map<string, number>();

  constructor(rate: Rate) {
    this.rate = rate;
  }

  spend(id: string, amount: number): void {
    const from = Math.max(performance.now(), this.wholeAt.get(id) ?? 0);
    this.wholeAt.set(id, from + this.msToEarn(amount));
  }

  /** How long until the minion is out of debt. */
  restMs(id: string): number {
    const untilWhole = (this.wholeAt.get(id) ?? 0) - performance.now();
    if (untilWhole <= 0) this.wholeAt.delete(id);
    return Math.max(0, untilWhole - this.msToEarn(this.rate.burst));
  }

  private msToEarn(amount: number): number {
    return (amount / this.rate.perSecond) * 1000;
  }
}
