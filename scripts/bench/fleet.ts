import { deepStrictEqual } from 'node:assert';
import { setTimeout as delay } from 'node:timers/promises';
import { type Flavour, Fleet } from '../../test/support/fleet.ts';
import { alternate, type Contender, contender, megabytes, type Row } from './measure.ts';

/** Longer than Brine keeps an idle worker. */
const IDLE_MS = 25_000;

const CHEAP_BEACONS = {
  diskusage: [{ '/': '101%' }],
  memusage: [{ percent: '101%' }],
  ps: [{ processes: { nonesuch: 'running' } }],
};

/** A master and the minion `m1`. */
export async function startPair(fleet: Fleet, flavour: Flavour): Promise<void> {
  await fleet.startMaster(flavour);
  await fleet.join('m1', flavour);
  await fleet.answering(['m1']);
}

function localPing(fleet: Fleet, flavour: Flavour): Contender {
  return contender(fleet, async () => {
    const { status, stdout } = await fleet.saltCall('m1', ['--local', 'test.ping'], flavour);
    deepStrictEqual([status, stdout], [0, 'local:\n    True\n']);
  });
}

/** The minion `m3` writes 100 files from a template. */
async function applyHighstate(fleet: Fleet, flavour: Flavour): Promise<void> {
  const state = `name: '${fleet.root}/m3/{{ n }}.conf', source: 'salt://app.conf', template: jinja, context: {n: {{ n }} }`;
  fleet.write('states/top.sls', 'base: {m3: [app]}');
  fleet.write('states/app.conf', 'worker {{ n }} on {{ grains.id }}\n');
  fleet.write('states/app.sls', `{% for n in range(100) %}\nfile{{ n }}:\n  file.managed: [${state}]\n{% endfor %}`);
  await fleet.join('m3', flavour);
  await fleet.answering(['m3']);
  const results = Object.values<{ result: boolean }>(
    (await fleet.salt(['-t', '120', 'm3', 'state.apply'], flavour)).m3,
  );
  deepStrictEqual(
    results.map(({ result }) => result),
    Array(100).fill(true),
  );
}

/** A master and one minion of each kind, side by side, with the default number of workers. */
export async function* fleetRows(): AsyncGenerator<Row> {
  const [brine, salt] = [await Fleet.create({ worker_threads: 5 }), await Fleet.create({ worker_threads: 5 })];
  const ping = (fleet: Fleet, flavour: Flavour): Contender =>
    contender(fleet, async () => {
      const { status, stdout } = await fleet.run('salt', ['m1', 'test.ping'], flavour);
      deepStrictEqual([status, stdout], [0, 'm1:\n    True\n']);
    });
  const memory = (work: string, pid: (fleet: Fleet) => number | undefined): Row => ({
    work,
    unit: 'MB',
    brine: [megabytes(pid(brine) as number)],
    salt: [megabytes(pid(salt) as number)],
  });
  try {
    await Promise.all([startPair(brine, 'brine'), startPair(salt, '3008')]);
    yield await alternate('`salt m1 test.ping`', 15, ping(brine, 'brine'), ping(salt, '3008'));
    yield await alternate('`salt-call --local test.ping`', 15, localPing(brine, 'brine'), localPing(salt, '3008'));
    await Promise.all([applyHighstate(brine, 'brine'), applyHighstate(salt, '3008')]);
    const beacons = CHEAP_BEACONS;
    await Promise.all([brine.join('m2', 'brine', { beacons }), salt.join('m2', '3008', { beacons })]);
    await delay(IDLE_MS);
    yield memory('Idle minion', (fleet) => fleet.minions.get('m1')?.child.pid);
    yield memory('Idle minion after a highstate', (fleet) => fleet.minions.get('m3')?.child.pid);
    yield memory('Minion with three beacons', (fleet) => fleet.minions.get('m2')?.child.pid);
    yield memory('Idle master', (fleet) => fleet.master?.child.pid);
  } finally {
    await Promise.all([brine.close(), salt.close()]);
  }
}
