import { setTimeout as delay } from 'node:timers/promises';
import { BusUnavailableError, type EventSubscription, type SaltEvent } from '@brine/events';
import type { Logger } from '@brine/host';
import type { Dict } from '@brine/values';

/** Events that may wait for the runner. One more is dropped, with a warning. */
const MAX_WAITING = 100_000;
const RECONNECT_MS = 250;

type Subscribe = (onEvent: (tag: string, data: Dict) => void) => Promise<EventSubscription>;

/** Hands a runner the bus's events one at a time, and rides out restarts of the master. */
export class EventFeed {
  private readonly subscribe: Subscribe;
  private readonly log: Logger;
  private readonly waiting: SaltEvent[] = [];
  private subscription: EventSubscription | undefined;
  private wake: (() => void) | undefined;
  private everConnected = false;
  private closed = false;

  constructor(subscribe: Subscribe, log: Logger) {
    this.subscribe = subscribe;
    this.log = log;
  }

  /** Undefined once the feed is closed. */
  async next(): Promise<SaltEvent | undefined> {
    for (;;) {
      const event = this.waiting.shift();
      if (event || this.closed) return event;
      if (!this.subscription) await this.connect();
      else await new Promise<void>((resolve) => (this.wake = resolve));
    }
  }

  close(): void {
    this.closed = true;
    this.subscription?.close();
  }

  private async connect(): Promise<void> {
    try {
      this.subscription = await this.subscribe((tag, data) => this.add({ tag, data }));
    } catch (error) {
      if (!this.everConnected || !(error instanceof BusUnavailableError)) throw error;
      return delay(RECONNECT_MS);
    }
    this.everConnected = true;
    if (this.closed) this.subscription.close();
    void this.subscription.closed.then(() => {
      this.subscription = undefined;
      this.wake?.();
    });
  }

  private add(event: SaltEvent): void {
    if (this.waiting.length < MAX_WAITING) this.waiting.push(event);
    else this.log.warnOnce(`Events are being dropped: ${MAX_WAITING} are waiting to be read`);
    this.wake?.();
  }
}
