import type { MasterCore } from '../core.ts';
import type { Feed } from './feed.ts';

/** Each master says for itself which members it sees, and stopping one bus must not end the others' readers. */
const LOCAL_TAGS = /^(?:brine\/cluster\/(?:up|down)|salt\/event\/exit)$/;

/** Puts each member's events on every other's bus. */
export function shareEvents(
  { bus, journal, log, counters }: Pick<MasterCore, 'bus' | 'journal' | 'log' | 'counters'>,
  feed: Feed,
): void {
  bus.addListener((tag, body) => {
    if (journal.isRelayed(body) || LOCAL_TAGS.test(tag)) return;
    if (!feed.outbox.isFull) feed.send('event', body);
    else if (counters.add('cluster_events_dropped')) {
      log.error('The other masters will not hear of an event: too many are waiting for the database');
    }
  });
  feed.on('event', ({ from, body }) => {
    if (from === feed.run) return;
    const { buffer, byteOffset, length } = body as Uint8Array;
    const event = Buffer.from(buffer, byteOffset, length);
    journal.markRelayed(event);
    bus.broadcast(event);
  });
}
