import { strictEqual } from 'node:assert';
import { defaultOptions } from '@brine/config';
import { fireEvents, subscribeToEvents } from '@brine/events';
import { dict } from '@brine/values';
import { waitFor } from '../../test/support/wait.ts';
import { identityOf, Link } from '../swarm/link.ts';
import { MasterView } from '../swarm/master-view.ts';
import { Crowd } from './crowd.ts';
import { type Columns, cpuSeconds, type Row } from './measure.ts';

const MINIONS = Number(process.env.BENCH_MINIONS ?? 500);
const ROUNDS = 3;
const PINGS = 8;
const SIGN_INS_AT_ONCE = 50;
const EVENTS = { batches: 10, each: 5000 };

/** Gives how many times it has done the thing that is measured. */
type Work = (crowd: Crowd) => Promise<number>;

const returns: Work = async (crowd) => {
  for (let ping = 0; ping < PINGS; ping++) await crowd.pingAll();
  return PINGS * MINIONS;
};

/** Each on a new connection, and with a challenge for the master, as from a minion that knows the master's key. */
const signIns: Work = async (crowd) => {
  const opts = defaultOptions('minion');
  const [master, waiting] = [new MasterView(opts, crowd.address), crowd.ids.map((_, index) => index)];
  const signIn = async (index: number): Promise<void> => {
    const link = new Link(opts, identityOf(index), master);
    await link.signIn().finally(() => link.close());
  };
  const takeTurns = async (): Promise<void> => {
    while (waiting.length > 0) await signIn(waiting.pop() as number);
  };
  await signIn(waiting.pop() as number);
  await Promise.all(Array.from({ length: SIGN_INS_AT_ONCE }, takeTurns));
  return MINIONS;
};

/** From one writer to one reader, which must get them all, in order. */
const events: Work = async ({ fleet }) => {
  const opts = fleet.masterOptions();
  let [sent, inOrder] = [0, 0];
  const reader = await subscribeToEvents(opts, (_, data) => data.get('n') === inOrder && inOrder++);
  try {
    for (let batch = 0; batch < EVENTS.batches; batch++) {
      const event = () => ({ tag: `bench/event/${sent}`, data: dict({ n: sent++, text: 'x'.repeat(100) }) });
      await fireEvents(opts, Array.from({ length: EVENTS.each }, event));
      await waitFor('the events', () => inOrder === sent, 300);
    }
  } finally {
    reader.close();
  }
  strictEqual(inOrder, EVENTS.batches * EVENTS.each);
  return inOrder;
};

/** CPU time of all the master's processes, for each piece of work. The first round only warms up. */
async function millisecondsEach(crowds: Crowd[], run: Work): Promise<Columns> {
  const [brine, salt] = [[], []] as [number[], number[]];
  for (let round = 0; round <= ROUNDS; round++) {
    for (const crowd of crowds) {
      const before = cpuSeconds(crowd.masterPid);
      const count = await run(crowd);
      const each = ((cpuSeconds(crowd.masterPid) - before) / count) * 1000;
      if (round > 0) (crowd.flavour === 'brine' ? brine : salt).push(each);
    }
  }
  return { brine, salt };
}

/** What each return, sign-in and event costs the master. */
export async function* masterRows(): AsyncGenerator<Row> {
  const crowds = [await Crowd.create('brine', MINIONS), await Crowd.create('3008', MINIONS)];
  try {
    for (const crowd of crowds) await crowd.start(600);
    yield { work: 'Master CPU per return', unit: 'ms', ...(await millisecondsEach(crowds, returns)) };
    yield { work: 'Master CPU per sign-in', unit: 'ms', ...(await millisecondsEach(crowds, signIns)) };
    const { brine, salt } = await millisecondsEach(crowds, events);
    const rates = { brine: brine.map((ms) => 1000 / ms), salt: salt.map((ms) => 1000 / ms) };
    yield { work: 'Through the bus, per CPU second of the master', unit: 'events', isRate: true, ...rates };
  } finally {
    await Promise.all(crowds.map((crowd) => crowd.close()));
  }
}
