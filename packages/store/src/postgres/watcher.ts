/** Runs `work` whenever it is woken, and at least every `pollMs`. Wakes that come meanwhile cause one more run. */
export class Watcher {
  private readonly work: () => Promise<void>;
  private readonly timer: NodeJS.Timeout;
  private isRunning = false;
  private isDue = false;
  private isStopped = false;

  /** `work` must not reject. */
  constructor(pollMs: number, work: () => Promise<void>) {
    this.work = work;
    this.timer = setInterval(() => this.wake(), pollMs);
  }

  wake(): void {
    this.isDue = true;
    if (!this.isRunning) void this.run();
  }

  stop(): void {
    this.isStopped = true;
    clearInterval(this.timer);
  }

  private async run(): Promise<void> {
    this.isRunning = true;
    while (this.isDue && !this.isStopped) {
      this.isDue = false;
      await this.work();
    }
    this.isRunning = false;
  }
}
