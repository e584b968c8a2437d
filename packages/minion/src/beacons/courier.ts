import { setTimeout as delay } from 'node:timers/promises';
import { type Counters, errorMessage, type Logger } from '@brine/host';
import { type Dict, dict, pack } from '@brine/values';
import { Backoff } from '../link/backoff.ts';

export const MAX_WAITING_BYTES = 8 * 1024 * 1024;
const BATCH_BYTES = 256 * 1024;

export interface CourierOptions {
  readonly opts: Dict;
  readonly log: Logger;
  readonly counters: Counters;
  deliver(load: Dict): Promise<unknown>;
}

/** Takes beacons' events to the master in order, through an outage. When too many wait, the oldest are dropped. */
export class Courier {
  private readonly options: CourierOptions;
  private readonly waiting: { event: Dict; bytes: number }[] = [];
  private readonly stopping = new AbortController();
  private bytes = 0;
  private isSending = false;

  constructor(options: CourierOptions) {
    this.options = options;
  }

  add(events: readonly Dict[]): void {
    const { counters, log } = this.options;
    for (const event of events) {
      const bytes = pack(event).length;
      this.waiting.push({ event, bytes });
      this.bytes += bytes;
    }
    for (const _dropped of this.take(this.bytes - MAX_WAITING_BYTES)) {
      if (counters.add('beacon_events_dropped')) log.error('Dropped a beacon event: too many wait for the master');
    }
    if (!this.isSending) void this.sendAll();
  }

  close(): void {
    this.stopping.abort();
  }

  /** The fewest of the oldest events that come to this size. */
  private take(bytes: number): Dict[] {
    const target = this.bytes - bytes;
    let count = 0;
    for (; count < this.waiting.length && this.bytes > target; count++) this.bytes -= this.waiting[count]?.bytes ?? 0;
    return this.waiting.splice(0, count).map(({ event }) => event);
  }

  private async sendAll(): Promise<void> {
    this.isSending = true;
    while (this.waiting.length > 0) await this.send(this.take(BATCH_BYTES));
    this.isSending = false;
  }

  private async send(events: Dict[]): Promise<void> {
    const { opts, counters, log, deliver } = this.options;
    const [{ signal }, backoff] = [this.stopping, new Backoff(opts)];
    while (!signal.aborted) {
      try {
        await deliver(dict({ pretag: null, events }));
        return;
      } catch (error) {
        if (!signal.aborted && counters.add('beacon_events_delayed')) {
          log.warning(`Cannot send beacon events yet, and will keep trying: ${errorMessage(error)}`);
        }
        await delay(backoff.nextMs(), undefined, { signal }).catch(() => undefined);
      }
    }
  }
}
