import { fnmatch, hasGlob } from '@brine/values';
import type { StreamFormat } from '../../event-stream.ts';
import type { BusEvent } from '../shapes.ts';
import { readable } from '../text.ts';

/** Nobody can read more, and a fleet's returns would freeze the page. */
const EVENTS_PER_SECOND = 40;
const MAX_EVENT_TEXT = 20_000;

/** The events whose tag contains `filter`, or fits it as a glob. */
export function eventFormat(filter: string): StreamFormat {
  let [second, sent, skipped] = [0, 0, 0];
  return {
    wants: (tag) => (hasGlob(filter) ? fnmatch(tag, filter) : tag.includes(filter)),
    message(tag, data) {
      const time = Date.now() / 1000;
      if (Math.floor(time) !== second) [second, sent] = [Math.floor(time), 0];
      if (++sent > EVENTS_PER_SECOND) {
        skipped++;
        return '';
      }
      const event: BusEvent = { tag, time, text: readable(data, MAX_EVENT_TEXT), skipped };
      skipped = 0;
      return `data: ${JSON.stringify(event)}\n\n`;
    },
  };
}
