import { deepStrictEqual } from 'node:assert';
import { join } from 'node:path';
import { LocalClient } from '@brine/client';
import { fireIfRunning } from '@brine/events';
import { type Flavour, Fleet } from '../../test/support/fleet.ts';
import { waitFor } from '../../test/support/wait.ts';
import { acceptSwarm, Swarm, type SwarmPlan } from '../swarm/swarm.ts';

/** A master with default settings, and a swarm whose keys it has accepted. */
export class Crowd {
  readonly fleet: Fleet;
  readonly flavour: Flavour;
  readonly ids: string[];
  swarm: Swarm | undefined;

  private constructor(fleet: Fleet, flavour: Flavour, count: number) {
    this.fleet = fleet;
    this.flavour = flavour;
    this.ids = acceptSwarm(join(fleet.masterDir, 'pki'), { count });
    fleet.write('pillar/top.sls', "base: {'*': [own]}");
    fleet.write('pillar/own.sls', 'me: {{ grains.id }}');
  }

  static async create(flavour: Flavour, count: number): Promise<Crowd> {
    return new Crowd(await Fleet.create({ worker_threads: undefined }), flavour, count);
  }

  get address(): string {
    return `127.0.0.1:${this.fleet.retPort}`;
  }

  get masterPid(): number {
    return this.fleet.master?.child.pid as number;
  }

  /** Unlike `Fleet.startMaster`, this does not collect events, which would take a share of the cores. */
  launchMaster(): void {
    this.fleet.master = this.fleet.start(this.flavour, 'salt-master', ['-c', this.fleet.masterDir]);
  }

  /** The minions have `seconds` in which to get ready. */
  async start(seconds: number, config: SwarmPlan['config'] = {}): Promise<Swarm> {
    this.launchMaster();
    await waitFor('the master', () => fireIfRunning(this.fleet.masterOptions(), []));
    this.swarm = new Swarm({ masters: [this.address], count: this.ids.length, config });
    await this.swarm.allReady(seconds);
    return this.swarm;
  }

  /** Through the client library, so that no command has to start. */
  async pingAll(): Promise<void> {
    const client = new LocalClient(this.fleet.masterOptions());
    try {
      const outcomes = await client.run({ tgt: '*', fun: 'test.ping' }, { timeout: 120 });
      const answered = outcomes.filter((outcome) => outcome.kind === 'returned' && outcome.value === true);
      deepStrictEqual(answered.map(({ id }) => id).sort(), this.ids);
    } finally {
      client.close();
    }
  }

  async close(): Promise<void> {
    await this.fleet.close();
    await this.swarm?.stop();
  }
}
