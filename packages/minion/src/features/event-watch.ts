import { randomUUID } from 'node:crypto';
import type { Value } from '@brine/values';
import type { MinionCore } from '../core.ts';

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

/** Lets `state.event`, which cannot use a socket, collect the bus's events: `event.watch`, then `event.collect`. */
export function serveEventWatchers({ bus, desk, log, counters }: MinionCore): void {
  const watchers = new Map<string, Watcher>();
  bus.addListener((_, body) => {
    for (const { unread, wake } of watchers.values()) {
      if (unread.length < MAX_UNREAD) unread.push(body);
      else if (counters.add('watched_events_dropped')) log.warning(`state.event is over ${MAX_UNREAD} events behind`);
      wake?.();
    }
  });
  desk.add('event.watch', () => {
    const id = randomUUID();
    watchers.set(id, { unread: [], expiry: setTimeout(() => watchers.delete(id), FORGET_MS).unref() });
    return id;
  });
  desk.add('event.collect', async (id): Promise<Value> => {
    const watcher = watchers.get(id as string);
    if (!watcher) throw new Error('Events were missed: the minion has restarted, or they were not read for a minute');
    watcher.expiry.refresh();
    if (watcher.unread.length === 0) {
      await new Promise<void>((resolve) => {
        const timer = setTimeout(resolve, LONGEST_WAIT_MS).unref();
        watcher.wake = () => {
          clearTimeout(timer);
          resolve();
        };
      });
    }
    return watcher.unread.splice(0);
  });
}
