import { match, ok, strictEqual } from 'node:assert';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { type Flavour, Fleet } from '../../test/support/fleet.ts';
import { startPair } from './fleet.ts';
import { alternate, type Contender, contender, type Row, sample } from './measure.ts';
import { writeServices } from './state-tree.ts';

const PATIENT = ['-t', '900', 'm1'];
const WORKER_IDLE_SECONDS = 20;

async function apply(fleet: Fleet, flavour: Flavour, summary: string): Promise<void> {
  const { status, stdout } = await fleet.run('salt', [...PATIENT, 'state.apply'], flavour);
  match(stdout.slice(-1000), new RegExp(`^Succeeded: ${summary}\nFailed: +0$`, 'm'));
  strictEqual(status, 0);
}

const unchanged = (fleet: Fleet, flavour: Flavour, files: number): Contender =>
  contender(fleet, () => apply(fleet, flavour, String(files)));

/** One round each, for work that takes Salt too long to repeat. */
async function once(work: string, brine: Contender[], salt: Contender): Promise<Row> {
  const [ours, theirs] = [[], [await sample(salt)]] as [Sample[], Sample[]];
  for (const round of brine) ours.push(await sample(round));
  const column = (part: keyof Sample) => ({
    brine: ours.map((each) => each[part]),
    salt: theirs.map((each) => each[part]),
  });
  return { work, unit: 's', ...column('wall'), cpu: column('cpu') };
}

type Sample = Awaited<ReturnType<typeof sample>>;

/**
 * `salt m1 state.apply` of templated files that are already right. Both minions manage the same files, which Brine
 * writes: a run of Salt's that changes nothing shows that every byte, owner and mode is what Salt would have made.
 */
export async function* stateRows(): AsyncGenerator<Row> {
  const [brine, salt] = [await Fleet.create({ worker_threads: 5 }), await Fleet.create({ worker_threads: 5 })];
  const target = join(brine.root, 'managed');
  let written = 0;
  const grow = async (files: number, fleets: Fleet[]): Promise<void> => {
    for (const fleet of fleets) writeServices(fleet, files, target);
    await apply(brine, 'brine', `${files} \\(changed=${files - written}\\)`);
    written = files;
  };
  const title = (files: number): string => `${files.toLocaleString('en')} templated files, no changes`;
  try {
    // Salt would otherwise not see the larger tree for a while.
    salt.configureMaster({ worker_threads: 5, fileserver_list_cache_time: 0 });
    await Promise.all([startPair(brine, 'brine'), startPair(salt, '3008')]);
    await grow(500, [brine, salt]);
    yield await alternate(title(500), 5, unchanged(brine, 'brine', 500), unchanged(salt, '3008', 500));
    await delay((WORKER_IDLE_SECONDS + 2) * 1000);
    yield await once(`${title(500)}, from idle`, [unchanged(brine, 'brine', 500)], unchanged(salt, '3008', 500));

    await grow(5000, [brine, salt]);
    // Salt too starts with every source in its cache.
    ok((await salt.salt([...PATIENT, 'cp.cache_master'], '3008')).m1.length > 800);
    yield await once(title(5000), Array(5).fill(unchanged(brine, 'brine', 5000)), unchanged(salt, '3008', 5000));

    await grow(50_000, [brine]);
    yield await alternate(title(50_000), 2, unchanged(brine, 'brine', 50_000));
  } finally {
    await Promise.all([brine.close(), salt.close()]);
  }
}
