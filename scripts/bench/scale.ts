import { deepStrictEqual, strictEqual } from 'node:assert';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { errorMessage } from '@brine/host';
import type { Flavour } from '../../test/support/fleet.ts';
import { waitFor } from '../../test/support/wait.ts';
import { type Swarm, swarmText } from '../swarm/swarm.ts';
import { Crowd } from './crowd.ts';
import { cpuSeconds, median, megabytes, type Row, seconds } from './measure.ts';
import { plot } from './plot.ts';

const SIZES = (process.env.BENCH_SIZES ?? '100,1000,10000').split(',').map(Number);
/** For a fleet to get ready. */
const PATIENCE_SECONDS = Number(process.env.BENCH_PATIENCE ?? 150);
const PLOT = join(__dirname, '../../docs/scale.svg');
const PINGS = 3;
const RETURN_BYTES = 5000;
/** A master that uses less of a core than this has finished what the last step gave it. */
const CALM = 0.25;

const MEASURES = {
  ping: { title: "`salt '*' test.ping`", unit: 's' },
  store: { title: 'A return of 5 KB from each, stored and printed', unit: 's' },
  restart: { title: 'All signed in again after a restart', unit: 's' },
  command: { title: 'The slowest ping of one minion meanwhile', unit: 's' },
  memory: { title: 'Peak memory of the master', unit: 'MB' },
};
type Measure = keyof typeof MEASURES;
type Results = Record<Measure, number[]>;

/** The master's own `salt` command. A long timeout keeps it from asking thousands whether they are still running. */
async function salt({ fleet, flavour }: Crowd, args: string[]): Promise<string> {
  const { status, stdout, stderr } = await fleet.run('salt', ['-t', '120', ...args], flavour);
  strictEqual(status, 0, stderr);
  return stdout;
}

async function ping(crowd: Crowd, target: string, ids: string[]): Promise<number> {
  let output = '';
  const took = await seconds(async () => {
    output = await salt(crowd, [target, 'test.ping']);
  });
  deepStrictEqual(output.split(':\n    True\n').sort(), ['', ...ids]);
  return took;
}

async function store(crowd: Crowd): Promise<number> {
  let output = '';
  const took = await seconds(async () => {
    output = await salt(crowd, ['--show-jid', '*', 'swarm.text', String(RETURN_BYTES)]);
  });
  strictEqual(output.match(/^swarm-\d+:$/gm)?.length, crowd.ids.length);
  const stored = await crowd.fleet.runner(['jobs.lookup_jid', /\d{20}/.exec(output)?.[0] ?? ''], crowd.flavour);
  for (const id of crowd.ids) strictEqual(stored[id], swarmText(id, RETURN_BYTES));
  return took;
}

/** From the command that starts the master. Meanwhile the first minion to be back is pinged, again and again. */
async function restart(crowd: Crowd, swarm: Swarm): Promise<Pick<Results, 'restart' | 'command'>> {
  await crowd.fleet.master?.stop();
  await waitFor('the minions to notice', () => swarm.ready.size === 0);
  crowd.launchMaster();
  const commands: number[] = [];
  let isOver = false;
  const keepAsking = async (): Promise<void> => {
    const id = await waitFor('a minion', () => swarm.ready.keys().next().value, PATIENCE_SECONDS);
    do commands.push(await delay(500).then(() => ping(crowd, id, [id])));
    while (!isOver);
  };
  const signedIn = seconds(() => swarm.allReady(PATIENCE_SECONDS)).finally(() => (isOver = true));
  const [took] = await Promise.all([signedIn, keepAsking()]);
  await crowd.pingAll();
  return { restart: [took], command: [Math.max(...commands)] };
}

/** Start events and greetings follow the moment at which a minion is ready. */
async function calm({ masterPid }: Crowd): Promise<void> {
  const isCalm = async (): Promise<boolean> => {
    const before = cpuSeconds(masterPid);
    await delay(1000);
    return cpuSeconds(masterPid) - before < CALM;
  };
  await waitFor('the master to calm down', isCalm, PATIENCE_SECONDS);
}

/** Salt's results end at the step that it does not manage in time. */
async function measure(flavour: Flavour, size: number): Promise<Results> {
  const results: Results = { ping: [], store: [], restart: [], command: [], memory: [] };
  const crowd = await Crowd.create(flavour, size);
  let peak = 0;
  const watcher = setInterval(() => {
    try {
      // Not a number for a process that is just ending.
      peak = Math.max(peak, megabytes(crowd.masterPid) || 0);
    } catch {
      // A process has ended while it was read. The next sample will do.
    }
  }, 1000);
  try {
    const swarm = await crowd.start(PATIENCE_SECONDS);
    await calm(crowd);
    for (let round = 0; round < PINGS; round++) results.ping.push(await ping(crowd, '*', crowd.ids));
    results.store.push(await store(crowd));
    Object.assign(results, await restart(crowd, swarm));
  } catch (error) {
    if (flavour === 'brine') throw error;
    console.error(`Salt with ${size} minions went no further: ${errorMessage(error).slice(0, 300)}`);
  } finally {
    clearInterval(watcher);
    await crowd.close();
  }
  if (results.ping.length > 0) results.memory.push(peak);
  return results;
}

function writePlot(brine: Map<number, Results>, salt: Map<number, Results>): void {
  const panels = (['ping', 'store', 'restart', 'memory'] as const).map((name) => {
    const points = (results: Map<number, Results>) =>
      [...results].flatMap(([x, each]) => (each[name].length > 0 ? { x, y: median(each[name]) } : []));
    const series = [
      { name: 'Brine', colour: '#0969da', points: points(brine) },
      { name: 'Salt 3008', colour: '#bc4c00', points: points(salt) },
    ];
    return { title: MEASURES[name].title.replaceAll('`', ''), unit: MEASURES[name].unit, series };
  });
  writeFileSync(PLOT, plot('Time and memory of a master, by the number of minions', panels, SIZES, 'minions'));
}

/** One master with default settings and a swarm, on the same cores. It also writes docs/scale.svg. */
export async function* scaleRows(): AsyncGenerator<Row> {
  const [brine, salt] = [new Map<number, Results>(), new Map<number, Results>()];
  for (const size of SIZES) {
    const [ours, theirs] = [await measure('brine', size), await measure('3008', size)];
    brine.set(size, ours);
    salt.set(size, theirs);
    for (const name of Object.keys(MEASURES) as Measure[]) {
      const { title, unit } = MEASURES[name];
      yield {
        work: `${size.toLocaleString('en')} minions: ${title}`,
        unit,
        brine: ours[name],
        salt: theirs[name],
      };
    }
  }
  writePlot(brine, salt);
}
