import { setTimeout as delay } from 'node:timers/promises';
import { LocalClient } from '@brine/client';
import { Fleet } from '../../test/support/fleet.ts';
import { waitFor } from '../../test/support/wait.ts';
import { type Row, seconds } from './measure.ts';

const MINIONS = Number(process.env.BENCH_MINIONS ?? 100);
const STARTED_AT_ONCE = 5;
const ROUNDS = 3;
const OUTAGE_SECONDS = [0, 30];
const PING_EVERY_MS = 250;

/** Undoes the test fleet's short pauses. */
const DEFAULTS = { acceptance_wait_time: undefined, recon_default: undefined, recon_max: undefined };

/** Pings those that are still silent, until each has answered. */
async function pingAll(fleet: Fleet, ids: readonly string[]): Promise<void> {
  const client = new LocalClient(fleet.masterOptions());
  const [silent, since] = [new Set(ids), fleet.events.length];
  const ping = setInterval(() => {
    client.publish({ tgt: [...silent], tgtType: 'list', fun: 'test.ping' }).catch(() => {});
  }, PING_EVERY_MS);
  try {
    await waitFor('every minion to answer', () => {
      const events = fleet.events.slice(since);
      // A return that is left over from before the restart does not count.
      const jids = new Set(events.filter(({ tag }) => tag.endsWith('/new')).map(({ data }) => data.get('jid')));
      for (const { data } of events) {
        if (jids.has(data.get('jid')) && data.get('return') === true) silent.delete(data.get('id') as string);
      }
      return silent.size === 0;
    });
  } finally {
    clearInterval(ping);
    client.close();
  }
}

/** From the command that starts the master again, until every minion has answered a ping. The target is 5 s. */
export async function* restartRows(): AsyncGenerator<Row> {
  const fleet = await Fleet.create({ auto_accept: true });
  const ids = Array.from({ length: MINIONS }, (_, index) => `m${index + 1}`);
  try {
    await fleet.startMaster();
    for (let first = 0; first < ids.length; first += STARTED_AT_ONCE) {
      await Promise.all(ids.slice(first, first + STARTED_AT_ONCE).map((id) => fleet.join(id, 'brine', DEFAULTS)));
    }
    await pingAll(fleet, ids);
    for (const outage of OUTAGE_SECONDS) {
      const times: number[] = [];
      for (let round = 0; round < ROUNDS; round++) {
        await fleet.master?.stop();
        await delay(outage * 1000);
        times.push(await seconds(() => fleet.startMaster().then(() => pingAll(fleet, ids))));
      }
      const cause = outage > 0 ? `the master was down for ${outage} s` : 'a restart of the master';
      yield { work: `${MINIONS} minions answer again, after ${cause}`, unit: 's', brine: times, salt: [] };
    }
  } finally {
    await fleet.close();
  }
}
