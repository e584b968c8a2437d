import { match, ok, strictEqual } from 'node:assert';
import { join } from 'node:path';
import { processTree } from '@brine/host';
import { type Flavour, Fleet } from '../../test/support/fleet.ts';
import { waitFor } from '../../test/support/wait.ts';
import { startPair } from './fleet.ts';
import { alternate, type Contender, contender, type Row, repeat, timedRow } from './measure.ts';
import { writeServices } from './state-tree.ts';

const PATIENT = ['-t', '900', 'm1'];
const [SMALL = 0, MEDIUM = 0, LARGE = 0] = (process.env.BENCH_STATES ?? '500,5000,50000').split(',').map(Number);

async function apply(fleet: Fleet, flavour: Flavour, summary: string): Promise<void> {
  const { status, stdout } = await fleet.run('salt', [...PATIENT, 'state.apply'], flavour);
  match(stdout.slice(-1000), new RegExp(`^Succeeded: ${summary}\nFailed: +0$`, 'm'));
  strictEqual(status, 0);
}

const unchanged = (fleet: Fleet, flavour: Flavour, files: number): Contender =>
  contender(fleet, () => apply(fleet, flavour, String(files)));

const title = (files: number): string => `${files.toLocaleString('en')} templated files, no changes`;

function workersRetired({ master, minions }: Fleet): Promise<unknown> {
  const daemons = [master, ...minions.values()].map((daemon) => daemon?.child.pid as number);
  return waitFor('idle workers to retire', () => daemons.every((pid) => processTree(pid).length === 1), 60);
}

/**
 * `salt m1 state.apply` of templated files that are already right. Both minions manage the same files, which Brine
 * writes: a run of Salt's that changes nothing shows that every byte, owner and mode is what Salt would have made.
 */
export async function* stateRows(): AsyncGenerator<Row> {
  const [brine, salt] = [await Fleet.create({ worker_threads: 5 }), await Fleet.create({ worker_threads: 5 })];
  const assign = (files: number, ...fleets: Fleet[]): void => {
    for (const fleet of fleets) writeServices(fleet, files, join(brine.root, 'managed'));
  };
  try {
    assign(MEDIUM, brine, salt);
    await Promise.all([startPair(brine, 'brine'), startPair(salt, '3008')]);
    await apply(brine, 'brine', `${MEDIUM} \\(changed=${MEDIUM}\\)`);
    // Salt too starts with every source in its cache.
    ok((await salt.salt([...PATIENT, 'cp.cache_master'], '3008')).m1.length > MEDIUM / 10);
    const warm = (await repeat(4, unchanged(brine, 'brine', MEDIUM))).slice(1);
    const medium = timedRow(title(MEDIUM), warm, await repeat(1, unchanged(salt, '3008', MEDIUM)));

    assign(SMALL, brine, salt);
    await workersRetired(brine);
    const cold = await repeat(1, unchanged(brine, 'brine', SMALL));
    const fromIdle = timedRow(`${title(SMALL)}, from idle`, cold, await repeat(1, unchanged(salt, '3008', SMALL)));
    yield await alternate(title(SMALL), 5, unchanged(brine, 'brine', SMALL), unchanged(salt, '3008', SMALL));
    yield* [fromIdle, medium];

    assign(LARGE, brine);
    await apply(brine, 'brine', `${LARGE} \\(changed=${LARGE - MEDIUM}\\)`);
    yield timedRow(title(LARGE), await repeat(2, unchanged(brine, 'brine', LARGE)), []);
  } finally {
    await Promise.all([brine.close(), salt.close()]);
  }
}
