import { deepStrictEqual } from 'node:assert';
import { setTimeout as delay } from 'node:timers/promises';
import { defaultOptions } from '@brine/config';
import { TestCluster } from '../../test/support/cluster.ts';
import { Fleet } from '../../test/support/fleet.ts';
import { startPostgres } from '../../test/support/servers.ts';
import { waitFor } from '../../test/support/wait.ts';
import { identityOf, Link } from '../swarm/link.ts';
import { MasterView } from '../swarm/master-view.ts';
import { Swarm, swarmId } from '../swarm/swarm.ts';
import { cpuSeconds, type Row, seconds, sum } from './measure.ts';

const MINIONS = Number(process.env.BENCH_MINIONS ?? 1000);
const CONFIG = { auto_accept: true };
const SIGN_INS_AT_ONCE = 50;
const AFTERMATH_MS = 100;
const IDLE_SECONDS = 10;
const ROUNDS = { one: 15, all: 8 };

/** One of the two set-ups. Commands go to its first master. */
interface Side {
  readonly name: string;
  readonly masters: readonly [Fleet, ...Fleet[]];
  /** The masters' and the database's processes. */
  readonly pids: readonly number[];
}

/** What three masters and PostgreSQL cost against one master and its own store, under the same swarm. */
export async function* clusterRows(): AsyncGenerator<Row> {
  const database = await startPostgres({ fsync: true });
  const [single, cluster] = [await Fleet.create(CONFIG), new TestCluster({ ...CONFIG, store_url: database.url })];
  const swarms: Swarm[] = [];
  try {
    await single.startMaster('brine', { collectsEvents: false });
    const members: [Fleet, ...Fleet[]] = [
      await cluster.configure('a'),
      await cluster.configure('b'),
      await cluster.configure('c'),
    ];
    for (const member of members) await member.startMaster('brine', { collectsEvents: false });
    const sides = [sideOf('one master', [single]), sideOf('cluster of three', members, database.pid())];
    const identities = Array.from({ length: MINIONS }, (_, index) => identityOf(index));
    for (const work of ['CPU per first sign-in', 'CPU per later sign-in']) {
      yield* compare(sides, 1, (side) => signIn(side, identities), [cpuEach(work, MINIONS), ...shares(work, MINIONS)]);
    }
    for (const side of sides) {
      const swarm = new Swarm({ masters: side.masters.map(addressOf), count: MINIONS });
      swarms.push(swarm);
      await swarm.allReady();
      await awaitPresence(side);
    }
    // The second minion is on the second master, so in the cluster its job and its return both cross over.
    const pingOne = (side: Side) => ping(side, [swarmId(1)], 1);
    yield* compare(sides, ROUNDS.one, pingOne, [duration('`salt` pings one minion')]);
    const gathering = [
      duration(`\`salt\` gathers ${MINIONS.toLocaleString('en')} returns`),
      cpuEach('CPU per return', MINIONS),
    ];
    yield* compare(sides, ROUNDS.all, (side) => ping(side, ['*'], MINIONS), gathering);
    const onFirst = identities.filter((_, index) => index % members.length === 0).map(({ id }) => id);
    const pingFirst = (side: Side) => ping(side, ['-L', onFirst.join(',')], onFirst.length);
    yield* compare(sides.slice(1), ROUNDS.all, pingFirst, shares('CPU per return', onFirst.length));
    const idle: Figure = {
      work: 'CPU while idle',
      unit: '% of a core',
      of: ({ cpu, wall }) => (100 * sum(cpu)) / wall,
    };
    yield* compare(sides, 1, () => delay(IDLE_SECONDS * 1000), [idle]);
  } finally {
    await Promise.all([...swarms.map((swarm) => swarm.stop()), single.close(), cluster.close()]);
    await database.close();
  }
}

function sideOf(name: string, masters: Side['masters'], ...others: number[]): Side {
  return { name, masters, pids: [...masters.map(({ master }) => master?.child.pid as number), ...others] };
}

const addressOf = ({ retPort }: Fleet): string => `127.0.0.1:${retPort}`;

/** `cpu` is in seconds, in the order of `Side.pids`. */
interface Sample {
  readonly wall: number;
  readonly cpu: readonly number[];
}

interface Figure {
  readonly work: string;
  readonly unit: string;
  readonly isOfCluster?: boolean;
  of(sample: Sample): number;
}

const duration = (work: string): Figure => ({ work, unit: 's', of: ({ wall }) => wall });

function cpuEach(work: string, count: number, part: (cpu: readonly number[]) => number = sum): Figure {
  return { work, unit: 'ms', of: ({ cpu }) => (1000 * part(cpu)) / count };
}

/** For work that only the first master is given. */
function shares(work: string, count: number): Figure[] {
  return [
    cpuEach(`${work}, on the master that takes it`, count, (cpu) => sum(cpu.slice(0, 1))),
    cpuEach(`${work}, on each other master`, count, (cpu) => sum(cpu.slice(1, 3)) / 2),
    cpuEach(`${work}, on PostgreSQL`, count, (cpu) => sum(cpu.slice(3))),
  ].map((figure) => ({ ...figure, isOfCluster: true }));
}

/** The sides take turns. Where there are several rounds, one more comes first to warm up. */
async function* compare(
  sides: readonly Side[],
  rounds: number,
  run: (side: Side) => Promise<void>,
  figures: readonly Figure[],
): AsyncGenerator<Row> {
  const results = sides.map((side) => ({ side, samples: [] as Sample[] }));
  for (let round = rounds > 1 ? 0 : 1; round <= rounds; round++) {
    for (const { side, samples } of results) {
      const before = side.pids.map((pid) => cpuSeconds(pid));
      const wall = await seconds(() => run(side));
      // The other masters may still be reading what the first has stored.
      await delay(AFTERMATH_MS);
      if (round > 0) samples.push({ wall, cpu: side.pids.map((pid, index) => cpuSeconds(pid) - (before[index] ?? 0)) });
    }
  }
  for (const { work, unit, isOfCluster, of } of figures) {
    for (const { side, samples } of results) {
      if (!isOfCluster || side.masters.length > 1)
        yield { work: `${work}: ${side.name}`, unit, brine: samples.map(of), salt: [] };
    }
  }
}

/** Sign-ins alone, all at the first master. A first one also accepts the key. */
async function signIn({ masters: [first] }: Side, identities: readonly ReturnType<typeof identityOf>[]): Promise<void> {
  const opts = defaultOptions('minion');
  const view = new MasterView(opts, addressOf(first));
  const links = identities.map((self) => new Link(opts, self, view));
  // In batches: a master serves the newest first, so under a steady stream the oldest would wait until refused.
  while (links.length > 0) {
    await Promise.all(links.splice(0, SIGN_INS_AT_ONCE).map((link) => link.signIn().finally(() => link.close())));
  }
}

/** A master greets each new connection, and that work must not fall into a round. */
function awaitPresence({ masters: [first] }: Side): Promise<unknown> {
  return waitFor(
    'every minion to be present',
    async () => (await first.runner(['manage.present'])).length === MINIONS || delay(1000, false),
  );
}

async function ping({ masters: [first] }: Side, target: readonly string[], count: number): Promise<void> {
  const { status, stdout } = await first.run('salt', ['-t', '60', ...target, 'test.ping']);
  deepStrictEqual([status, stdout.match(/^ {4}True$/gm)?.length], [0, count]);
}
