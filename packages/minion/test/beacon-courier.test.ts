import { Counters, Logger } from '@brine/host';
import { type Dict, dict } from '@brine/values';
import { expect, it } from 'vitest';
import { waitFor } from '../../../test/support/wait.ts';
import { Courier, MAX_WAITING_BYTES } from '../src/beacons/courier.ts';

it('keeps the newest events through an outage, in order, and counts the rest', async () => {
  const [counters, received, padding] = [new Counters(), [] as unknown[], 'x'.repeat(MAX_WAITING_BYTES / 10)];
  let isDown = true;
  const deliver = async (load: Dict) => {
    if (isDown) throw new Error('unreachable');
    received.push(...(load.get('events') as Dict[]).map((event) => event.get('number')));
  };
  const courier = new Courier({ opts: dict({ recon_default: 5 }), log: new Logger(() => {}), counters, deliver });
  for (let number = 0; number < 15; number++) courier.add([dict({ number, padding })]);
  await waitFor('a second attempt', () => counters.get('beacon_events_delayed') > 1);
  isDown = false;
  await waitFor('the last event', () => received.includes(14));
  // The first was already on its way.
  expect(received).toEqual([0, 6, 7, 8, 9, 10, 11, 12, 13, 14]);
  expect(counters.get('beacon_events_dropped')).toBe(5);
});
