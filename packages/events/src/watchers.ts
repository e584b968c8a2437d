import { randomUUID } from 'node:crypto';
import type { Counters, Logger } from '@brine/host';
import type { Value } from '@brine/values';
import type { EventBus } from './bus.ts';
import type { ServiceDesk } from './desk.ts';

/** A question gets its answer by then, even if nothing has happened. */
const LONGEST_WAIT_MS = 20_000;
/** A watcher that has not asked for this long is gone. */
const FORGET_MS = 60_000;
const MAX_UNREAD = 10_000;

interface Watcher {
  readonly unread: Buffer[];
  readonly expiry: NodeJS.Timeout;
  wake?(): void;
}

interface WatchScope {
  readonly bus: EventBus;
  readonly desk: ServiceDesk;
  readonly log: Logger;
  readonly counters: Counters;
}

/**
 * Lets `state.event` and extensions, which cannot use a socket, collect the bus's events: `event.watch` gives an id, and
 * `event.collect` takes it, alone or with the milliseconds to wait.
 */
export function serveEventWatchers({ bus, desk, log, counters }: WatchScope, prefix = ''): void {
  const watchers = new Map<string, Watcher>();
  bus.addListener((_, body) => {
    for (const { unread, wake } of watchers.values()) {
      if (unread.length < MAX_UNREAD) unread.push(body);
      else if (counters.add('watched_events_dropped'))
        log.warning(`A reader of events is over ${MAX_UNREAD} events behind`);
      wake?.();
    }
  });
  desk.add(`${prefix}event.watch`, () => {
    const id = randomUUID();
    watchers.set(id, { unread: [], expiry: setTimeout(() => watchers.delete(id), FORGET_MS).unref() });
    return id;
  });
  desk.add(`${prefix}event.collect`, async (request): Promise<Value> => {
    const [id, waitMs = LONGEST_WAIT_MS] = [request].flat() as [string, number?];
    const watcher = watchers.get(id);
    if (!watcher) throw new Error('Events were missed: the daemon has restarted, or they were not read for a minute');
    watcher.expiry.refresh();
    if (watcher.unread.length === 0) {
      await new Promise<void>((resolve) => {
        const timer = setTimeout(resolve, waitMs).unref();
        watcher.wake = () => {
          clearTimeout(timer);
          resolve();
        };
      });
    }
    return watcher.unread.splice(0);
  });
}
