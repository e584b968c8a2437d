const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** The moment that lies some seconds ahead, on a clock that setting the date does not move. */
export function inSeconds(seconds: number): number {
  return Number(process.hrtime.bigint()) / 1e6 + seconds * 1000;
}

/** Hands items from callbacks to one reader, which can give up at a deadline. */
export class Mailbox<Item> {
  private items: Item[] = [];
  private failure: Error | undefined;
  private wake: (() => void) | undefined;

  put(item: Item): void {
    this.items.push(item);
    this.wake?.();
  }

  /** Makes the reader throw, once it has taken what is waiting. */
  fail(error: Error): void {
    this.failure ??= error;
    this.wake?.();
  }

  /** Everything that has arrived, as soon as there is anything; an empty list at the deadline. */
  async take(deadline: number): Promise<Item[]> {
    // A reader that was held up finds its deadline past, with answers unread in the socket. One turn lets them in.
    if (this.items.length === 0 && !this.failure) await this.sleep(deadline);
    while (this.items.length === 0 && !this.failure && inSeconds(0) < deadline) await this.sleep(deadline);
    if (this.items.length === 0 && this.failure) throw this.failure;
    const { items } = this;
    this.items = [];
    return items;
  }

  private sleep(deadline: number): Promise<void> {
    return new Promise((resolve) => {
      const delay = Math.min(Math.max(0, deadline - inSeconds(0)), LONGEST_TIMER_MS);
      const timer = setTimeout(() => setImmediate(resolve), delay);
      this.wake = () => {
        clearTimeout(timer);
        resolve();
      };
    });
  }
}
