import { ok, strictEqual } from 'node:assert';
import { loadMinionConfig } from '@brine/config';
import { collectGrains } from '@brine/grains';
import { Logger } from '@brine/host';
import { MasterLink } from '@brine/minion';
import { pillarLoad } from '@brine/runtime';
import { type Dict, repr, traverse } from '@brine/values';
import { type Flavour, Fleet } from '../../test/support/fleet.ts';
import { cpuSeconds, type Row } from './measure.ts';
import { grainsOf, idOf, writePillar } from './pillar-tree.ts';

const ROUNDS = 5;
const MINIONS_PER_ROUND = Number(process.env.BENCH_PILLARS ?? 40);

/** A master, and minions that only sign in and ask for their pillar. */
export class PillarBench {
  /** What each minion got, in order. */
  readonly pillars: string[] = [];
  private readonly fleet: Fleet;
  private readonly opts: Dict;
  private readonly hostGrains: Dict;

  private constructor(fleet: Fleet) {
    this.fleet = fleet;
    this.opts = loadMinionConfig({ configDir: fleet.configureMinion('any') }).opts;
    this.hostGrains = collectGrains(this.opts, new Logger(() => {}));
  }

  static async start(fleet: Fleet, flavour: Flavour): Promise<PillarBench> {
    writePillar(fleet);
    await fleet.startMaster(flavour);
    return new PillarBench(fleet);
  }

  /** The master's CPU milliseconds for each of `count` minions that it has not seen before. Signing in is left out. */
  async round(count: number): Promise<number> {
    const minions = Array.from({ length: count }, (_, index) => {
      const number = this.pillars.length + index;
      const [opts, grains] = [this.opts.copy().set('id', idOf(number)), grainsOf(number, this.hostGrains)];
      return { opts, grains, link: new MasterLink(opts, () => grains) };
    });
    try {
      for (const { link } of minions) await link.signIn();
      const master = this.fleet.master?.child.pid as number;
      const before = cpuSeconds(master);
      for (const minion of minions) {
        const pillar = (await minion.link.request('_pillar', pillarLoad(minion))) as Dict;
        strictEqual(traverse(pillar, 'app0:server_name'), minion.grains.get('fqdn'));
        ok(!pillar.has('_errors'));
        this.pillars.push(repr(pillar));
      }
      return ((cpuSeconds(master) - before) * 1000) / count;
    } finally {
      for (const { link } of minions) link.close();
    }
  }
}

/** Each request is a new minion's, and covers compiling, signing, encrypting and storing. */
export async function* pillarRows(): AsyncGenerator<Row> {
  const config = { worker_threads: 5, auto_accept: true };
  const fleets = [await Fleet.create(config), await Fleet.create(config)] as const;
  try {
    const [brine, salt] = await Promise.all([
      PillarBench.start(fleets[0], 'brine'),
      PillarBench.start(fleets[1], '3008'),
    ]);
    const samples = { brine: [] as number[], salt: [] as number[] };
    for (let round = 0; round <= ROUNDS; round++) {
      samples.brine.push(await brine.round(MINIONS_PER_ROUND));
      samples.salt.push(await salt.round(MINIONS_PER_ROUND));
    }
    for (const [index, pillar] of salt.pillars.entries()) strictEqual(brine.pillars[index], pillar);
    const work = 'A pillar of 50 templates: CPU time of the master for each minion';
    yield {
      work: `${work}, the first ${MINIONS_PER_ROUND}`,
      unit: 'ms',
      brine: samples.brine.slice(0, 1),
      salt: samples.salt.slice(0, 1),
    };
    yield { work, unit: 'ms', brine: samples.brine.slice(1), salt: samples.salt.slice(1) };
  } finally {
    await Promise.all(fleets.map((fleet) => fleet.close()));
  }
}
