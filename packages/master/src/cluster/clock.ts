/** The database's clock, which is the only one that masters compare, in milliseconds since the epoch. */
export class ClusterClock {
  private least = 0;
  private most = 0;

  /** The database has just given its time, to a question that was asked at `askedAt` on the monotonic clock. */
  note(time: number, askedAt: number): void {
    [this.least, this.most] = [time - performance.now(), time - askedAt];
  }

  get earliest(): number {
    return performance.now() + this.least;
  }

  get latest(): number {
    return performance.now() + this.most;
  }
}
