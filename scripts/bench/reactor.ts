import { deepStrictEqual } from 'node:assert';
import { type Flavour, Fleet } from '../../test/support/fleet.ts';
import { awaitReactor, burst, NUMBERED_REACTION, NUMBERED_WORKER_REACTION } from '../../test/support/reactor.ts';
import { cpuSeconds, type Row } from './measure.ts';

const EVENTS = Number(process.env.BENCH_EVENTS ?? 5000);

async function measure(flavour: Flavour, reaction: string): Promise<number> {
  const fleet = await Fleet.create({ worker_threads: 5, reactor: [{ 'bench/*': ['salt://note.sls'] }] });
  try {
    fleet.write('states/note.sls', reaction);
    const pid = (await fleet.startMaster(flavour)).child.pid as number;
    await awaitReactor(fleet, 'bench/warm-up');
    const before = cpuSeconds(pid);
    deepStrictEqual(await burst(fleet, 'bench/burst', EVENTS, 900), [...Array(EVENTS).keys()]);
    return cpuSeconds(pid) - before;
  } finally {
    await fleet.close();
  }
}

/** A burst of events, each of which renders a template and starts a runner. */
export async function* reactorRows(): AsyncGenerator<Row> {
  const reactions = {
    'test.arg, in the daemon': NUMBERED_REACTION,
    'test.metasyntactic, in a worker': NUMBERED_WORKER_REACTION,
  };
  for (const [runner, reaction] of Object.entries(reactions)) {
    const work = `${EVENTS.toLocaleString('en')} runner reactions (${runner}): CPU time of the master`;
    yield { work, unit: 's', brine: [await measure('brine', reaction)], salt: [await measure('3008', reaction)] };
  }
}
